local function job_under_key(idempotency)
  local id = idempotency and redis.call('GET', key('idempotency', idempotency))
  return id and find_job(id)
end

-- Says why a new job cannot be taken, or which job it repeats; nil if it may go ahead.
local function check_admission(job)
  local earlier = job_under_key(job.idempotency)
  if earlier and earlier.fingerprint ~= job.fingerprint then
    return {refusal = 'key_reused', job = describe(earlier)}
  end
  if earlier then return {job = describe(earlier)} end
  if redis.call('ZCARD', key('list', 'queued', job.owner)) >= args.max_queued_jobs then
    return {refusal = 'queue_full'}
  end
end
