#!lua flags=allow-oom
-- Leases the lane's oldest job that this worker can run.
local unfinished = held_job(args.worker)
if unfinished and unfinished.token == args.token then return cjson.encode(describe(unfinished)) end
-- A worker runs one job at a time, so one that it still holds died with its last process.
if unfinished then retry_job(unfinished) end

for _, id in ipairs(redis.call('ZRANGE', key('queue', args.lane), 0, 99)) do
  local job = find_job(id)
  if tonumber(job.format) <= args.format and tonumber(job.memory_bytes) <= args.memory_bytes then
    set_status(job, 'running')
    update(job, {worker = args.worker, token = args.token, started_at = now, stage = 'loading'})
    update(job, {deadline = now + job.time_limit * 1000})
    redis.call('ZADD', key('leases'), now + args.lease_seconds * 1000, id)
    redis.call('HSET', key('held'), args.worker, id)
    return cjson.encode(describe(find_job(id)))
  end
end
