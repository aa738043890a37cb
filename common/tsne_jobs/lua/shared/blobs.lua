-- Blobs. Each lives as long as the last job that holds it, so Redis expires it with no help.

local BLOB_ROLES = {'data', 'start', 'result', 'map_data', 'map_result'}

local function settle_blob(blob)
  local last_holder = redis.call('ZRANGE', key('holders', blob), -1, -1, 'WITHSCORES')
  local names = {key('blob', blob), key('holders', blob)}
  local search = redis.call('HGET', key('blob', blob), 'search')
  if search then table.insert(names, key('blob', search)) end
  for _, name in ipairs(names) do
    if last_holder[2] then expire_at(name, tonumber(last_holder[2])) else redis.call('UNLINK', name) end
  end
end

local function hold_blobs(job, until_time)
  for _, role in ipairs(BLOB_ROLES) do
    if job[role] then
      redis.call('ZREMRANGEBYSCORE', key('holders', job[role]), 0, now)
      redis.call('ZADD', key('holders', job[role]), until_time, job.id)
      settle_blob(job[role])
    end
  end
end

local function release_blobs(job, roles)
  for _, role in ipairs(roles) do
    if job[role] then
      redis.call('ZREM', key('holders', job[role]), job.id)
      settle_blob(job[role])
      redis.call('HDEL', key('job', job.id), role)
      job[role] = nil
    end
  end
end

-- A blob that expired while it was being written lacks its first chunks.
local function blob_is_whole(blob)
  local chunks = redis.call('HGET', key('blob', blob), 'chunks')
  return chunks and redis.call('HLEN', key('blob', blob)) >= chunks + #{'bytes', 'manifest', 'chunks'}
end

-- Shared data is counted for the job that brought it, and for the others once that one lets go.
local function stored_bytes(job)
  local total = 0
  for _, role in ipairs({'data', 'start', 'result'}) do
    if job[role] then
      local blob = redis.call('HMGET', key('blob', job[role]), 'bytes', 'search_bytes', 'first_holder')
      local first_until = blob[3] and redis.call('ZSCORE', key('holders', job[role]), blob[3])
      if blob[3] == job.id or not first_until or tonumber(first_until) < now then
        total = total + (blob[1] or 0) + (blob[2] or 0)
      end
    end
  end
  return total
end
