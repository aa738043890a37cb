-- Put before every script: the keys, the clock, and the steps that scripts share.
-- A script's arguments come as one JSON object. Times are milliseconds on Redis's clock.

local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local NEVER = math.huge

local function key(...)
  return 'tsne:' .. table.concat({...}, ':')
end

local function read_hash(name)
  local flat, hash = redis.call('HGETALL', name), {}
  for i = 1, #flat, 2 do hash[flat[i]] = flat[i + 1] end
  return hash
end

local function expire_at(name, time)
  if time == NEVER then redis.call('PERSIST', name) else redis.call('PEXPIREAT', name, time) end
end

local function count(name, amount)
  redis.call('HINCRBYFLOAT', key('counters'), name, amount or 1)
end

local function memory_use()
  local info = redis.call('INFO', 'memory')
  local limit = tonumber(info:match('\nmaxmemory:(%d+)'))
  return tonumber(info:match('used_memory:(%d+)')), limit
end

-- Blobs. Each lives as long as the last job that holds it, so Redis expires it with no help.

local BLOB_ROLES = {'data', 'start', 'result', 'map_data', 'map_result'}

local function settle_blob(blob)
  local last_holder = redis.call('ZRANGE', key('holders', blob), -1, -1, 'WITHSCORES')
  local names = {key('blob', blob), key('holders', blob)}
  local search = redis.call('HGET', key('blob', blob), 'search')
  if search then table.insert(names, key('blob', search)) end
  for _, name in ipairs(names) do
    if last_holder[2] then expire_at(name, tonumber(last_holder[2])) else redis.call('UNLINK', name) end
  end
end

local function hold_blobs(job, until_time)
  for _, role in ipairs(BLOB_ROLES) do
    if job[role] then
      redis.call('ZREMRANGEBYSCORE', key('holders', job[role]), 0, now)
      redis.call('ZADD', key('holders', job[role]), until_time, job.id)
      settle_blob(job[role])
    end
  end
end

local function release_blobs(job, roles)
  for _, role in ipairs(roles) do
    if job[role] then
      redis.call('ZREM', key('holders', job[role]), job.id)
      settle_blob(job[role])
      redis.call('HDEL', key('job', job.id), role)
      job[role] = nil
    end
  end
end

-- A blob that expired while it was being written lacks its first chunks.
local function blob_is_whole(blob)
  local chunks = redis.call('HGET', key('blob', blob), 'chunks')
  return chunks and redis.call('HLEN', key('blob', blob)) >= chunks + #{'bytes', 'manifest', 'chunks'}
end

-- Shared data is counted for the job that brought it, and for the others once that one lets go.
local function stored_bytes(job)
  local total = 0
  for _, role in ipairs({'data', 'start', 'result'}) do
    if job[role] then
      local blob = redis.call('HMGET', key('blob', job[role]), 'bytes', 'search_bytes', 'first_holder')
      local first_until = blob[3] and redis.call('ZSCORE', key('holders', job[role]), blob[3])
      if blob[3] == job.id or not first_until or tonumber(first_until) < now then
        total = total + (blob[1] or 0) + (blob[2] or 0)
      end
    end
  end
  return total
end

-- Jobs.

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

-- What callers are shown.

local function live_workers(lane)
  local workers = {}
  for _, entry in ipairs(redis.call('HVALS', key('workers'))) do
    local worker = cjson.decode(entry)
    if worker.lane == lane and worker.alive_until > now then table.insert(workers, worker) end
  end
  return workers
end

-- The estimate counts at first, and the pace so far more and more.
local function seconds_left(job)
  local left, elapsed = 1 - job.fraction, (now - job.started_at) / 1000
  return left * (left * job.estimate_seconds + elapsed)
end

local function seconds_in_queue(job, ahead)
  local workers = #live_workers(job.lane)
  if workers == 0 or ahead > 100 then return nil end
  local work, jobs = 0, ahead
  for _, id in ipairs(redis.call('ZRANGE', key('leases'), 0, -1)) do
    local running = find_job(id)
    if running.lane == job.lane then work, jobs = work + seconds_left(running), jobs + 1 end
  end
  for _, id in ipairs(redis.call('ZRANGE', key('queue', job.lane), 0, ahead)) do
    if id ~= job.id then work = work + redis.call('HGET', key('job', id), 'estimate_seconds') end
  end
  return jobs < workers and 0 or work / workers
end

local function describe(job)
  job.stored_bytes = stored_bytes(job)
  if job.status == 'running' then job.eta_seconds = seconds_left(job) end
  if job.status == 'queued' then
    local ahead = redis.call('ZRANK', key('queue', job.lane), job.id)
    local wait = seconds_in_queue(job, ahead)
    job.queue_position, job.eta_seconds = ahead + 1, wait and wait + job.estimate_seconds
  end
  return job
end

-- Says why a new job cannot be taken, or which job it repeats; nil if it may go ahead.
local function check_admission(job)
  local earlier = job.idempotency and redis.call('GET', key('idempotency', job.idempotency))
  earlier = earlier and find_job(earlier)
  if earlier and earlier.fingerprint ~= job.fingerprint then return {refusal = 'key_reused'} end
  if earlier then return {job = describe(earlier)} end
  if redis.call('ZCARD', key('list', 'queued', job.owner)) >= args.max_queued_jobs then
    return {refusal = 'queue_full'}
  end
end
