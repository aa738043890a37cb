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
  if job.status == 'queued' then redis.call('ZREM', key('queue', job.lane), job.id) end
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

-- Sends the lane's Celery task, in kombu's envelope. Written here so that it cannot be parted from
-- the change that calls for it, and so that it goes out even when Redis is full.
local function wake(lane)
  local id = 'wake-' .. redis.call('HINCRBY', key('counters'), 'wakeups', 1)
  redis.call('LPUSH', key('wakeups', lane), cjson.encode({
    body = '[[], {}, {}]',
    ['content-type'] = 'application/json',
    ['content-encoding'] = 'utf-8',
    headers = {lang = 'py', task = 'run_next_job', id = id},
    properties = {delivery_tag = id, delivery_info = {exchange = '', routing_key = key('wakeups', lane)}},
  }))
end

local function missing_wakeups(lane)
  return redis.call('ZCARD', key('queue', lane)) - redis.call('LLEN', key('wakeups', lane))
end

local function enqueue(job)
  set_status(job, 'queued')
  update(job, {stage = 'queued', fraction = 0, started_at = false})
  redis.call('ZADD', key('queue', job.lane), job.order, job.id)
  wake(job.lane)
end

local function start_expiry(job)
  local time = job.ttl and now + job.ttl * 1000 or NEVER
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
  local spare_wakeups = -missing_wakeups(job.lane)
  if spare_wakeups > 0 then redis.call('LTRIM', key('wakeups', job.lane), spare_wakeups, -1) end
  update(job, {finished_at = now})
  release_blobs(job, {'start', 'map_data', 'map_result', not job.keep_data and 'data' or nil})
  start_expiry(job)
  redis.call('ZADD', key('list', 'by_size', job.owner), stored_bytes(job), job.id)
  count('outcome:' .. job.kind .. ':' .. status)
  redis.call('PUBLISH', key('ended'), job.id)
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
