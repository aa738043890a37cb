#!lua flags=no-writes
-- The job under a key; with a digest, only if that very request made it.
local job = job_under_key(args.idempotency)
if job and args.request_digest and args.request_digest ~= job.request_digest then return nil end
return job and cjson.encode(describe(job))
