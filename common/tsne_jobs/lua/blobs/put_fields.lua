#!lua flags=allow-oom
-- Adds to one of some staged blobs, and gives them all more time. It answers nil if their time had run out.
for _, blob in ipairs(args.staged) do
  if tonumber(redis.call('ZSCORE', key('due'), blob) or 0) <= now then return nil end
end
for i, name in ipairs(args.names) do redis.call('HSET', key('blob', args.blob), name, ARGV[i + 1]) end
for _, blob in ipairs(args.staged) do
  redis.call('ZADD', key('due'), now + args.seconds * 1000, blob)
  keep_blob(blob, now + args.seconds * 1000)
end
return 1
