#!lua flags=allow-oom
-- Tells every part how much room there is on the disk of a Redis that `tsne up` runs.
unlogged(function() redis.call('SET', key('redis_disk'), cjson.encode(args.disk), 'EX', 10) end)
