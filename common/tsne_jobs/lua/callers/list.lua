#!lua flags=no-writes
-- A page of one of the owner's lists, from the top down, without jobs that have expired or cannot be read.
local list, jobs, offset = key('list', args.list, args.owner), {}, 0
repeat
  local ids = redis.call('ZRANGE', list, args.below, '-inf', 'BYSCORE', 'REV', 'LIMIT', offset, args.limit - #jobs)
  offset = offset + #ids
  for _, id in ipairs(ids) do
    local job = find_job(id)
    if job and tonumber(job.format) <= args.format then table.insert(jobs, cjson.encode(describe(job))) end
  end
until #ids == 0 or #jobs == args.limit
return '[' .. table.concat(jobs, ',') .. ']'
