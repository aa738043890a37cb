#!lua flags=allow-oom
-- Strikes out the blobs whose files the caller has removed, and answers with more whose time is up.
for _, blob in ipairs(args.removed) do strike_out(blob) end
local to_remove = {}
for _, blob in ipairs(redis.call('ZRANGE', key('due'), 0, now, 'BYSCORE', 'LIMIT', 0, 1000)) do
  drop_blob(blob)
  if ledger_entry(blob) then table.insert(to_remove, blob) end
end
return to_remove
