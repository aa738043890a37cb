#!lua flags=allow-oom
-- Leases a job that this worker can run: the oldest of the owner whose turn it is.
local unfinished = held_job(args.worker)
if unfinished and unfinished.token == args.token then return cjson.encode(describe(unfinished)) end
-- A worker runs one job at a time, so one that it still holds died with its last process.
if unfinished then retry_job(unfinished) end

local function can_run(id)
  local format, memory_bytes = unpack(redis.call('HMGET', key('job', id), 'format', 'memory_bytes'))
  return tonumber(format) <= args.format and tonumber(memory_bytes) <= args.memory_bytes
end

local function next_job(lane)
  adopt_common_queue(lane)
  if redis.call('ZCOUNT', key('waiting', lane), 0, args.memory_bytes) == 0 then return nil end
  for _, owner in ipairs(owners_in_turn(lane)) do
    local queue = key('queue', lane, owner)
    for rank = 0, redis.call('ZCARD', queue) - 1 do
      local id = redis.call('ZRANGE', queue, rank, rank)[1]
      if can_run(id) then return find_job(id) end
    end
  end
end

for _, lane in ipairs(lanes_served_by(args.lane)) do
  local job = next_job(lane)
  if job then
    set_status(job, 'running')
    end_turn(job)
    if job.core_seconds then
      local seconds = job.core_seconds / args.speedup
      update(job, {estimate_seconds = seconds, time_limit = job.deadline_seconds + job.deadline_factor * seconds})
    end
    update(job, {worker = args.worker, token = args.token, started_at = now, stage = 'loading'})
    update(job, {deadline = now + job.time_limit * 1000})
    redis.call('ZADD', key('leases'), now + args.lease_seconds * 1000, job.id)
    redis.call('HSET', key('held'), args.worker, job.id)
    if missing_wakeups(args.lane) > 0 then wake(args.lane) end
    return cjson.encode(describe(find_job(job.id)))
  end
end
