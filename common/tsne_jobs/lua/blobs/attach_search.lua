#!lua flags=allow-oom
-- Keeps a neighbour search beside its data, in place of an earlier one, for as long as the data lives.
if not (blob_is_whole(args.data) and blob_is_whole(args.search)) then return settle_blob(args.search) end
local earlier = redis.call('HGET', key('blob', args.data), 'search')
if earlier then redis.call('UNLINK', key('blob', earlier)) end
local bytes = redis.call('HGET', key('blob', args.search), 'bytes')
redis.call('HSET', key('blob', args.data), 'search', args.search, 'search_bytes', bytes)
settle_blob(args.data)
