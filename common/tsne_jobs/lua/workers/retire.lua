#!lua flags=allow-oom
-- A worker is shutting down. That is no fault of its job's, so no attempt is spent.
redis.call('HDEL', key('workers'), args.worker)
local job = held_job(args.worker)
if job then enqueue(job) end
