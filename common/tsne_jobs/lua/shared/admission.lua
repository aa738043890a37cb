-- Says why a new job cannot be taken, or which job it repeats; nil if it may go ahead.
local function check_admission(job)
  local earlier = job.idempotency and redis.call('GET', key('idempotency', job.idempotency))
  earlier = earlier and find_job(earlier)
  if earlier and earlier.fingerprint ~= job.fingerprint then
    return {refusal = 'key_reused', job = describe(earlier)}
  end
  if earlier then return {job = describe(earlier)} end
  if redis.call('ZCARD', key('list', 'queued', job.owner)) >= args.max_queued_jobs then
    return {refusal = 'queue_full'}
  end
end
