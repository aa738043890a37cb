#!lua flags=allow-oom
-- The job ends here and now. Its worker finds out when its next write is refused.
local job = owned_job(args.id)
if not job then return nil end
if is_unfinished(job) then end_job(job, 'canceled') end
return cjson.encode(describe(find_job(job.id)))
