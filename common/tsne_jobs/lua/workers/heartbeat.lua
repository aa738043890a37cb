#!lua flags=allow-oom
-- Says that a worker lives, renews its lease, and answers with the job that it holds.
local lease_end = now + args.lease_seconds * 1000
unlogged(function()
  redis.call('HSET', key('workers'), args.worker, cjson.encode({
    id = args.worker, lane = args.lane, host = args.host, state = args.state,
    memory_bytes = args.memory_bytes, speedup = args.speedup, alive_until = lease_end,
  }))
end)
local size = cjson.encode({memory_bytes = args.memory_bytes, speedup = args.speedup})
if redis.call('HGET', key('last_workers'), args.lane) ~= size then
  redis.call('HSET', key('last_workers'), args.lane, size)
end

local job = held_job(args.worker)
if not job then return nil end

local has_overrun = job.lane == 'small' and now - job.started_at > 1000 * (job.overrun_seconds or math.huge)
if has_overrun and workers_that_can_hold(job, 'large') > 0 then
  count('overruns')
  enqueue(job, 'large')
  return nil
end

-- Time in which Redis was away, or the machine asleep, is not held against the job; and a job that still
-- reports is not hung, however wrong its estimate.
local gap = math.max(0, now - redis.call('ZSCORE', key('leases'), job.id))
update(job, {deadline = math.max(job.deadline + gap, (job.reported_at or 0) + job.time_limit * 1000)})
if now > job.deadline then
  fail_job(job, 'deadline_exceeded', 'The job was stopped as hung after ' .. math.ceil(job.time_limit) ..
    ' s without progress (TSNE_DEADLINE_SECONDS and TSNE_DEADLINE_FACTOR).')
  return nil
end
redis.call('ZADD', key('leases'), lease_end, job.id)
return cjson.encode({job_id = job.id, token = job.token, owner = job.owner})
