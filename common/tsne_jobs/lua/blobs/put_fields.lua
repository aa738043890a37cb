#!lua flags=allow-oom
-- Adds to a staged blob. Workers write through this, so that jobs finish even when Redis is full.
for i, name in ipairs(args.names) do redis.call('HSET', key('blob', args.blob), name, ARGV[i + 1]) end
redis.call('EXPIRE', key('blob', args.blob), args.seconds)
