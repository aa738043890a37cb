#!lua flags=allow-oom
-- A page of one of the owner's lists, from the top down.
unlist_expired()
local jobs = {}
local list = key('list', args.list, args.owner)
local ids = redis.call('ZRANGE', list, args.below, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, args.limit)
for _, id in ipairs(ids) do
  local job = find_job(id)
  if job then table.insert(jobs, cjson.encode(describe(job))) end
end
return '[' .. table.concat(jobs, ',') .. ']'
