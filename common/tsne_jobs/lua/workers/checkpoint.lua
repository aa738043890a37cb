#!lua flags=allow-oom
-- Keeps what a stage made until the job ends, for a worker that takes the job over.
local job = leased_job()
if not job then return nil end
if blob_is_whole(args.blob) then
  release_blobs(job, {args.role})
  update(job, {[args.role] = args.blob})
  hold_blobs(job, NEVER)
  list_as_spare(args.blob)
end
return 1
