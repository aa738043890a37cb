#!lua flags=allow-oom
-- Says that a worker lives, renews its lease, and answers with the job that it holds.
local lease_end = now + args.lease_seconds * 1000
redis.call('HSET', key('workers'), args.worker, cjson.encode({
  id = args.worker, lane = args.lane, host = args.host, state = args.state,
  memory_bytes = args.memory_bytes, alive_until = lease_end,
}))
redis.call('HSET', key('last_worker_memory'), args.lane, args.memory_bytes)

local job = held_job(args.worker)
if not job then return nil end
-- Time in which Redis was away, or the machine asleep, is not held against the job.
local gap = now - redis.call('ZSCORE', key('leases'), job.id)
if gap > 0 then update(job, {deadline = job.deadline + gap}) end
if now > tonumber(job.deadline) then
  fail_job(job, 'deadline_exceeded', 'The job was stopped as hung after ' .. math.ceil(job.time_limit) ..
    ' s (TSNE_DEADLINE_SECONDS and TSNE_DEADLINE_FACTOR).')
  return nil
end
redis.call('ZADD', key('leases'), lease_end, job.id)
return cjson.encode({job_id = job.id, token = job.token})
