#!lua flags=allow-oom
local job = leased_job()
if not job then return nil end
fail_job(job, args.code, args.detail)
return 1
