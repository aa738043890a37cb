#!lua flags=allow-oom
-- Makes a job again from a backup, of blobs that are already stored. An unfinished one joins the queue.
if find_job(args.job.id) then return 0 end
if not has_whole_blobs(args.job) then return redis.error_reply('TRYAGAIN a staged blob has expired') end
local status, was_unfinished = args.job.status, is_unfinished(args.job)
args.job.status, args.job.worker, args.job.token = nil, nil, nil
local job = create_job(args.job)
if was_unfinished then
  promise_result(job, 1)
  enqueue(job)
  return 1
end
set_status(job, status)
-- Whoever restores an old backup wants its jobs, so one whose time has run out gets its ttl anew.
local expires_at = tonumber(job.expires_at)
start_expiry(job, expires_at and expires_at > now and expires_at)
redis.call('ZADD', key('list', 'by_size', job.owner), stored_bytes(job), job.id)
return 1
