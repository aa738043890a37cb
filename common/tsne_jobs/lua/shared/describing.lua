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
  job.stored_bytes, job.blobs = stored_bytes(job), {}
  for _, role in ipairs(BLOB_ROLES) do job.blobs[role] = job[role] end
  if job.status == 'running' then job.eta_seconds = seconds_left(job) end
  if job.status == 'queued' then
    local ahead = redis.call('ZRANK', key('queue', job.lane), job.id)
    local wait = seconds_in_queue(job, ahead)
    job.queue_position, job.eta_seconds = ahead + 1, wait and wait + job.estimate_seconds
  end
  return job
end
