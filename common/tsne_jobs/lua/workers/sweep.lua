#!lua flags=allow-oom
-- Mends what a death left behind. Any worker's keeper may run it at any time.
local MOST_WAKEUPS = 8 -- each claim adds another

local function reap_expired_leases()
  for _, id in ipairs(redis.call('ZRANGE', key('leases'), 0, now, 'BYSCORE')) do retry_job(find_job(id)) end
end

local function forget_dead_workers()
  for id, entry in pairs(read_hash(key('workers'))) do
    if cjson.decode(entry).alive_until < now then redis.call('HDEL', key('workers'), id) end
  end
end

-- Jobs that none of the lane's workers can hold move to the large lane, or wait a while for a larger worker.
local function settle_stranded_jobs(lane)
  local largest = args.memory_bytes
  for _, worker in ipairs(live_workers(args.lane)) do largest = math.max(largest, worker.memory_bytes) end
  local stranded = redis.call('ZRANGE', key('waiting', lane), largest + 1, '+inf', 'BYSCORE', 'LIMIT', 0, 100)
  if #stranded == 0 then return redis.call('DEL', key('stranded', lane)) end
  local since = redis.call('GET', key('stranded', lane)) or now
  redis.call('SET', key('stranded', lane), since, 'PX', math.ceil(args.lease_seconds * 1000))
  for _, id in ipairs(stranded) do
    local job = find_job(id)
    if lane ~= 'large' and workers_that_can_hold(job, 'large') > 0 then
      enqueue(job, 'large')
    elseif now - since >= args.stranded_seconds * 1000 then
      fail_job(job, 'too_large_for_workers', string.format(
        'The job needs about %d MiB of memory, and the largest worker has %d MiB (TSNE_WORKER_MEMORY). ' ..
        'Send fewer rows or columns, or start a larger worker.', job.memory_bytes / 2 ^ 20, largest / 2 ^ 20))
    end
  end
end

if args.reap then reap_expired_leases() end
forget_dead_workers()
for _, lane in ipairs(lanes_served_by(args.lane)) do
  adopt_common_queue(lane)
  settle_stranded_jobs(lane)
end
-- A spare wake-up finds nothing to claim, and costs next to nothing.
for _ = 1, math.min(missing_wakeups(args.lane), MOST_WAKEUPS) do wake(args.lane) end
unlist_expired()
