#!lua flags=allow-oom
local job = owned_job(args.id)
if not job then return nil end
if is_unfinished(job) then end_job(job, 'canceled') end
release_blobs(job, BLOB_ROLES)
unlist(job.id, job.owner)
if job.idempotency then redis.call('DEL', key('idempotency', job.idempotency)) end
note_deletion()
return redis.call('DEL', key('job', job.id))
