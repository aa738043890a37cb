-- The fair queue. Each owner has a queue in each lane, and the owner who was served longest ago is next.

local function join_queue(job)
  redis.call('ZADD', key('waiting', job.lane), job.memory_bytes, job.id)
  redis.call('ZADD', key('queue', job.lane, job.owner), job.order, job.id)
  -- Those who have never been served come first, in the order in which they came.
  local served_at = redis.call('HGET', key('served', job.lane), job.owner) or job.order - 2 ^ 52
  redis.call('ZADD', key('turns', job.lane), 'NX', served_at, job.owner)
end

local function leave_queue(job)
  redis.call('ZREM', key('queue', job.lane), job.id)
  redis.call('ZREM', key('waiting', job.lane), job.id)
  redis.call('ZREM', key('queue', job.lane, job.owner), job.id)
  if redis.call('EXISTS', key('queue', job.lane, job.owner)) == 0 then
    redis.call('ZREM', key('turns', job.lane), job.owner)
  end
end

local function owners_in_turn(lane)
  return redis.call('ZRANGE', key('turns', lane), 0, -1)
end

local function end_turn(job)
  redis.call('HSET', key('served', job.lane), job.owner, microseconds)
  redis.call('ZADD', key('turns', job.lane), 'XX', microseconds, job.owner)
end

-- Returns how many of each owner's jobs will start before this one, and their sum.
local function jobs_ahead(job)
  local rank = redis.call('ZRANK', key('queue', job.lane, job.owner), job.id)
  if not rank then return {}, redis.call('ZRANK', key('queue', job.lane), job.id) end
  local counts, total, rounds = {}, 0, rank + 1
  for _, owner in ipairs(owners_in_turn(job.lane)) do
    if owner == job.owner then rounds = rank end
    counts[owner] = math.min(rounds, redis.call('ZCARD', key('queue', job.lane, owner)))
    total = total + counts[owner]
  end
  return counts, total
end

-- Format 1 had one queue to a lane, `queue:LANE`. Its jobs move to their owners' queues as they are found.
local function adopt_common_queue(lane)
  for _, id in ipairs(redis.call('ZRANGE', key('queue', lane), 0, -1)) do join_queue(read_hash(key('job', id))) end
  redis.call('DEL', key('queue', lane))
end
