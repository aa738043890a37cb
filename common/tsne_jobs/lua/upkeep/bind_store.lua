#!lua flags=allow-oom
-- Answers with the service's id and the address of its files, having first recorded any that is given.
redis.call('HSETNX', key('store'), 'id', args.new_id)
if args.address then redis.call('HSET', key('store'), 'address', args.address) end
local store = read_hash(key('store'))
store.has_files = redis.call('HEXISTS', key('room'), 'files') == 1
return cjson.encode(store)
