-- A job's record, and each change of its state.

local function find_job(id)
  local job = read_hash(key('job', id))
  return job.id and job
end

local function owned_job(id)
  local job = find_job(id)
  return job and job.owner == args.owner and job
end

-- The fence: a worker may write only while the job still carries its token.
local function leased_job()
  local job = find_job(args.job_id)
  return job and job.token == args.token and job
end

local function update(job, fields)
  for name, value in pairs(fields) do
    job[name] = value or nil
    if value then
      redis.call('HSET', key('job', job.id), name, value)
    else
      redis.call('HDEL', key('job', job.id), name)
    end
  end
end

local function is_unfinished(job)
  return job.status == 'queued' or job.status == 'running'
end

local function set_status(job, status)
  if job.status == 'queued' then leave_queue(job) end
  if job.status == 'running' then
    redis.call('ZREM', key('leases'), job.id)
    redis.call('HDEL', key('held'), job.worker)
    redis.call('DEL', key('preview', job.id))
    update(job, {worker = false, token = false})
  end
  if job.status then redis.call('ZREM', key('list', job.status, job.owner), job.id) end
  redis.call('ZADD', key('list', status, job.owner), job.order, job.id)
  update(job, {status = status})
end

local function enqueue(job, lane)
  set_status(job, 'queued')
  update(job, {lane = lane, stage = 'queued', fraction = 0, started_at = false})
  join_queue(job)
  wake(serving_lane(job.lane))
end

-- Room for the result is set aside from the start, so that a long queue cannot overfill Redis.
local function promise_result(job, sign)
  if job.result_bytes then
    charge({'redis', 'redis:promised', 'redis:owner:' .. job.owner}, sign * job.result_bytes)
  end
end

-- Enters a new job, whose fields are given, on its owner's list.
local function create_job(fields)
  local job = {id = fields.id}
  update(job, fields)
  for _, role in ipairs({'data', 'labels'}) do
    if job[role] then redis.call('HSETNX', key('blob', job[role]), 'first_holder', job.id) end
  end
  hold_blobs(job, NEVER)
  redis.call('ZADD', key('list', 'all', job.owner), job.order, job.id)
  if job.idempotency then redis.call('SET', key('idempotency', job.idempotency), job.id, 'NX') end
  return job
end

local function start_expiry(job, time)
  time = time or job.ttl and now + job.ttl * 1000 or NEVER
  hold_blobs(job, time)
  expire_at(key('job', job.id), time)
  if job.idempotency then expire_at(key('idempotency', job.idempotency), time) end
  if job.ttl then
    update(job, {expires_at = time})
    redis.call('ZADD', key('expiries'), time, job.id .. ' ' .. job.owner)
  end
end

local function end_job(job, status)
  set_status(job, status)
  drop_spare_wakeups(job.lane)
  drop_spare_wakeups(serving_lane(job.lane))
  promise_result(job, -1)
  update(job, {finished_at = now})
  release_blobs(job, CHECKPOINT_ROLES)
  release_blobs(job, {'start', 'map_data', 'map_result', not job.keep_data and 'data' or nil})
  start_expiry(job)
  redis.call('ZADD', key('list', 'by_size', job.owner), stored_bytes(job), job.id)
  count('outcome:' .. job.kind .. ':' .. status)
  -- Where the user may not publish, waiters look for themselves.
  redis.pcall('PUBLISH', key('ended'), job.id)
end

local function fail_job(job, code, detail)
  update(job, {error = cjson.encode({code = code, detail = detail})})
  end_job(job, 'failed')
end

-- The job's worker died or fell silent.
local function retry_job(job)
  if tonumber(job.attempt) >= tonumber(job.max_attempts) then
    return fail_job(job, 'worker_lost', 'The worker died on each of ' .. job.attempt ..
      ' attempts. It may have run out of memory: try fewer rows, or a larger worker.')
  end
  count('retries')
  update(job, {attempt = job.attempt + 1})
  enqueue(job)
end

local function held_job(worker)
  local id = redis.call('HGET', key('held'), worker)
  return id and find_job(id)
end

local function unlist(id, owner)
  for _, list in ipairs({'all', 'by_size', 'succeeded', 'failed', 'canceled'}) do
    redis.call('ZREM', key('list', list, owner), id)
  end
  redis.call('ZREM', key('expiries'), id .. ' ' .. owner)
end

local function unlist_expired()
  for _, entry in ipairs(redis.call('ZRANGE', key('expiries'), 0, now, 'BYSCORE', 'LIMIT', 0, 1000)) do
    unlist(entry:match('^(%S+) (.*)$'))
  end
end
