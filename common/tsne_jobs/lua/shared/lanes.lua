-- The lanes' workers, and the wake-ups that they are sent.

local WARM = 2

local function live_workers(lane)
  local workers = {}
  for _, entry in ipairs(redis.call('HVALS', key('workers'))) do
    local worker = cjson.decode(entry)
    if worker.lane == lane and worker.alive_until > now then table.insert(workers, worker) end
  end
  return workers
end

local function workers_that_can_hold(job, lane)
  local able = 0
  for _, worker in ipairs(live_workers(lane)) do
    if worker.memory_bytes >= tonumber(job.memory_bytes) then able = able + 1 end
  end
  return able
end

-- While lookups have no warm worker of their own, the small lane's workers take them, ahead of their fits.
local function serving_lane(lane)
  if lane ~= 'lookup' then return lane end
  for _, worker in ipairs(live_workers(lane)) do
    if worker.state == WARM then return lane end
  end
  return 'small'
end

local function lanes_served_by(lane)
  return lane == 'small' and serving_lane('lookup') == lane and {'lookup', lane} or {lane}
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
  local missing = -redis.call('LLEN', key('wakeups', lane))
  for _, served in ipairs(lanes_served_by(lane)) do
    missing = missing + redis.call('ZCARD', key('waiting', served))
  end
  return missing
end

local function drop_spare_wakeups(lane)
  local spare = -missing_wakeups(lane)
  if spare > 0 then redis.call('LTRIM', key('wakeups', lane), spare, -1) end
end
