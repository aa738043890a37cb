#!lua flags=no-writes
local lanes = {}
for _, lane in ipairs(args.lanes) do
  local oldest = redis.call('ZRANGE', key('queue', lane), 0, 0, 'WITHSCORES')[2]
  local workers = {}
  for _, worker in ipairs(live_workers(lane)) do workers[worker.id] = worker end
  lanes[lane] = {
    queued = redis.call('ZCARD', key('queue', lane)),
    oldest_seconds = oldest and math.max(0, now / 1e3 - oldest / 1e6) or 0,
    workers = workers,
  }
end
local used_bytes, max_bytes = memory_use()
return cjson.encode({
  lanes = lanes,
  running = redis.call('ZCARD', key('leases')),
  counters = read_hash(key('counters')),
  used_bytes = used_bytes,
  max_bytes = max_bytes,
})
