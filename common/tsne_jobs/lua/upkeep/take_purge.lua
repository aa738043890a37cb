#!lua flags=allow-oom
-- Answers 1, to one caller alone, when something that was deleted has lain in the log for long enough.
local deleted_at = redis.call('HGET', key('store'), 'deleted_at')
if deleted_at and now - deleted_at >= args.seconds * 1000 then
  return redis.call('HDEL', key('store'), 'deleted_at')
end
