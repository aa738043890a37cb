#!lua flags=allow-oom
-- Enters blobs in the ledger if there is room for them. Small ones come with it, and are stored at once.
if not has_room(args.bounds) then return nil end
local next_value = 2
for _, wanted in ipairs(args.blobs) do
  local blob = wanted.id
  redis.call('HSET', key('ledger'), blob, cjson.encode(wanted.entry))
  redis.call('ZADD', key('due'), now + args.seconds * 1000, blob)
  charge(wanted.entry.accounts, wanted.entry.bytes)
  for _, name in ipairs(wanted.names) do
    redis.call('HSET', key('blob', blob), name, ARGV[next_value])
    next_value = next_value + 1
  end
  keep_blob(blob, now + args.seconds * 1000)
end
return 1
