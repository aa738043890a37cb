#!lua flags=no-writes
-- Checks a job before its data is written, and tells of each lane's workers: the largest, and the slowest.
local answer = check_admission(args.job) or {}
answer.lanes = {}
for _, lane in ipairs(args.lanes) do
  local serving = serving_lane(lane)
  local workers = live_workers(serving)
  -- Workers that are down still count: a job too large for them would only wait, and then fail.
  local last_seen = redis.call('HGET', key('last_workers'), serving)
  if last_seen then table.insert(workers, cjson.decode(last_seen)) end
  for _, worker in ipairs(workers) do
    local known = answer.lanes[lane] or {memory_bytes = 0, speedup = math.huge}
    answer.lanes[lane] = {
      memory_bytes = math.max(known.memory_bytes, worker.memory_bytes),
      speedup = math.min(known.speedup, worker.speedup or 1),
    }
  end
end
return cjson.encode(answer)
