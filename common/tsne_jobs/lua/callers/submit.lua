#!lua
-- Makes a job of blobs that are already stored. It may be repeated, and is refused when Redis is full.
local made = find_job(args.job.id)
if made then return cjson.encode({job = describe(made)}) end
local stop = check_admission(args.job)
if stop then return cjson.encode(stop) end
if not has_whole_blobs(args.job) then return cjson.encode({refusal = 'data_gone'}) end
if not has_room(args.bounds) then return cjson.encode({refusal = 'no_room'}) end

args.job.attempt, args.job.created_at, args.job.order = 1, now, microseconds
local job = create_job(args.job)
promise_result(job, 1)
enqueue(job)
count('submitted:' .. job.kind)

for _, id in ipairs(args.uses) do
  local used = find_job(id)
  if used and used.renews and not is_unfinished(used) then start_expiry(used) end
end
return cjson.encode({job = describe(find_job(job.id))})
