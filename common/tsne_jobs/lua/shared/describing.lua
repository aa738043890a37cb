-- What callers are shown.

-- The estimate counts at first, and the pace so far more and more.
local function seconds_left(job)
  local left, elapsed = 1 - job.fraction, (now - job.started_at) / 1000
  return left * (left * job.estimate_seconds + elapsed)
end

local function seconds_in_queue(job, ahead_by_owner, ahead)
  local workers = workers_that_can_hold(job, serving_lane(job.lane))
  if workers == 0 or ahead > 100 then return nil end
  local work, jobs = 0, ahead
  for _, id in ipairs(redis.call('ZRANGE', key('leases'), 0, -1)) do
    local running = find_job(id)
    if running.lane == job.lane then work, jobs = work + seconds_left(running), jobs + 1 end
  end
  for owner, number in pairs(ahead_by_owner) do
    local queue = key('queue', job.lane, owner)
    for _, id in ipairs(redis.call('ZRANGE', queue, 0, '+inf', 'BYSCORE', 'LIMIT', 0, number)) do
      work = work + redis.call('HGET', key('job', id), 'estimate_seconds')
    end
  end
  return jobs < workers and 0 or work / workers
end

local function describe(job)
  job.stored_bytes, job.blobs = stored_bytes(job), {}
  for _, role in ipairs(BLOB_ROLES) do job.blobs[role] = job[role] end
  if job.status == 'running' then job.eta_seconds = seconds_left(job) end
  if job.status == 'queued' then
    local ahead_by_owner, ahead = jobs_ahead(job)
    local wait = seconds_in_queue(job, ahead_by_owner, ahead)
    job.queue_position, job.eta_seconds = ahead + 1, wait and wait + job.estimate_seconds
  end
  return job
end
