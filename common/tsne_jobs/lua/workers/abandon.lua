#!lua flags=allow-oom
-- The process that ran the job is gone: there is no need to wait for the lease to run out.
local job = leased_job()
if job then retry_job(job) end
