#!lua flags=allow-oom
-- It changes nothing, but as it might, Redis refuses it whenever it refuses writes.
return redis.call('EXISTS', key('store'))
