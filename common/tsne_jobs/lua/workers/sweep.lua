#!lua flags=allow-oom
-- Mends what a death left behind. Any worker's keeper may run it at any time.
if args.reap then
  for _, id in ipairs(redis.call('ZRANGE', key('leases'), 0, now, 'BYSCORE')) do retry_job(find_job(id)) end
end

for id, entry in pairs(read_hash(key('workers'))) do
  if cjson.decode(entry).alive_until < now then redis.call('HDEL', key('workers'), id) end
end

-- A spare wake-up finds nothing to claim, and costs next to nothing.
for _ = 1, missing_wakeups(args.lane) do wake(args.lane) end

unlist_expired()
