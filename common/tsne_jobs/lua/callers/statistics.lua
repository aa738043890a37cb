#!lua flags=no-writes
local lanes = {}
for _, lane in ipairs(args.lanes) do
  local oldest_seconds, workers, queues = 0, {}, {key('queue', lane)}
  for _, owner in ipairs(owners_in_turn(lane)) do table.insert(queues, key('queue', lane, owner)) end
  local queued = 0
  for _, queue in ipairs(queues) do
    local oldest = redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES')[2]
    if oldest then oldest_seconds = math.max(oldest_seconds, (microseconds - oldest) / 1e6) end
    queued = queued + redis.call('ZCARD', queue)
  end
  for _, worker in ipairs(live_workers(lane)) do workers[worker.id] = worker end
  lanes[lane] = {queued = queued, oldest_seconds = oldest_seconds, workers = workers}
end
return cjson.encode({
  lanes = lanes,
  running = redis.call('ZCARD', key('leases')),
  counters = read_hash(key('counters')),
})
