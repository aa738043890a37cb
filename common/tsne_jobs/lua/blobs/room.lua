#!lua flags=no-writes
local held = {}
for _, account in ipairs(args.accounts) do held[account] = redis.call('HGET', key('room'), account) or 0 end
local next_due = tonumber(redis.call('ZRANGE', key('due'), 0, 0, 'WITHSCORES')[2]) or NEVER
local disk = redis.call('GET', key('redis_disk'))
return cjson.encode({
  held = held,
  seconds_to_next_expiry = next_due < NEVER and (next_due - now) / 1000 or nil,
  redis_disk = disk and cjson.decode(disk) or nil,
})
