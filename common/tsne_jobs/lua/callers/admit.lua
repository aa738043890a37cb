#!lua flags=no-writes
-- Checks a job before its data is sent, and reports the room there is for it.
local answer = check_admission(args.job) or {}
answer.used_bytes, answer.max_bytes = memory_use()
-- Workers that are down still count: a job too large for them would wait for ever.
answer.worker_bytes = tonumber(redis.call('HGET', key('last_worker_memory'), args.job.lane))
for _, worker in ipairs(live_workers(args.job.lane)) do
  answer.worker_bytes = math.max(answer.worker_bytes or 0, worker.memory_bytes)
end
return cjson.encode(answer)
