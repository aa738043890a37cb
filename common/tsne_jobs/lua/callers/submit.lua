#!lua
-- Makes a job of blobs that are already stored. Refused when Redis is full.
local stop = check_admission(args.job)
if stop then return cjson.encode(stop) end
for _, role in ipairs(BLOB_ROLES) do
  if args.job[role] and not blob_is_whole(args.job[role]) then return cjson.encode({refusal = 'data_gone'}) end
end

local job = {id = args.job.id}
update(job, args.job)
update(job, {attempt = 1, created_at = now, order = string.format('%d%06d', clock[1], clock[2])})
redis.call('HSETNX', key('blob', job.data), 'first_holder', job.id)
hold_blobs(job, NEVER)
redis.call('ZADD', key('list', 'all', job.owner), job.order, job.id)
if job.idempotency then redis.call('SET', key('idempotency', job.idempotency), job.id) end
enqueue(job)
count('submitted:' .. job.kind)

for _, id in ipairs(args.uses) do
  local used = find_job(id)
  if used and used.renews and not is_unfinished(used) then start_expiry(used) end
end
return cjson.encode({job = describe(find_job(job.id))})
