#!lua flags=allow-oom
-- Drops so many bytes of what can be computed again, the oldest first.
local freed = 0
while freed < args.bytes do
  local blob = redis.call('ZRANGE', key('spares', args.place), 0, 0)[1]
  if not blob then return end
  freed = freed + ledger_entry(blob).bytes
  drop_blob(blob)
end
