#!lua flags=allow-oom
-- Records progress, and a preview if there is one. Neither is worth a write to the disk.
local job = leased_job()
if not job then return nil end
redis.set_repl(redis.REPL_REPLICA)
update(job, {stage = args.stage, fraction = args.fraction})
if ARGV[2] then redis.call('SET', key('preview', job.id), ARGV[2]) end
return 1
