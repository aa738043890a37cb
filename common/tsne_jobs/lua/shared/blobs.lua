-- Blobs. Each lives as long as the last job that holds it.

local CHECKPOINT_ROLES = {'checkpoint_searching', 'checkpoint_optimizing'}
local BLOB_ROLES = {'data', 'labels', 'start', 'result', 'map_data', 'map_result', unpack(CHECKPOINT_ROLES)}

local function settle_blob(blob)
  local time = tonumber(redis.call('ZRANGE', key('holders', blob), -1, -1, 'WITHSCORES')[2])
  local search = redis.call('HGET', key('blob', blob), 'search')
  for _, each in ipairs({blob, search or nil}) do
    if time then keep_blob(each, time) else drop_blob(each) end
  end
  if time then expire_at(key('holders', blob), time) end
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

local function let_go(job, role)
  local blob = job[role]
  redis.call('ZREM', key('holders', blob), job.id)
  redis.call('HDEL', key('job', job.id), role)
  job[role] = nil
  return blob
end

local function release_blobs(job, roles)
  for _, role in ipairs(roles) do
    if job[role] then settle_blob(let_go(job, role)) end
  end
end

-- A blob that expired while it was being written lacks its first chunks.
local function blob_is_whole(blob)
  local chunks = redis.call('HGET', key('blob', blob), 'chunks')
  return chunks and redis.call('HLEN', key('blob', blob)) >= chunks + #{'bytes', 'manifest', 'chunks'}
end

local function has_whole_blobs(job)
  for _, role in ipairs(BLOB_ROLES) do
    if job[role] and not blob_is_whole(job[role]) then return false end
  end
  return true
end

-- Lists a blob that can be computed again, and so gives way when room is short.
local function list_as_spare(blob)
  local entry = ledger_entry(blob)
  if entry then redis.call('ZADD', key('spares', entry.place), now, blob) end
end

-- Keeps a neighbour search beside its data, in place of an earlier one, for as long as the data lives.
local function attach_search(data, search)
  if not (blob_is_whole(data) and blob_is_whole(search)) then return drop_blob(search) end
  local earlier = redis.call('HGET', key('blob', data), 'search')
  if earlier then drop_blob(earlier) end
  redis.call('HSET', key('blob', data), 'search', search)
  list_as_spare(search)
  settle_blob(data)
end

-- Shared data is counted for the job that brought it, and for the others once that one lets go.
local function stored_bytes(job)
  local total = 0
  for _, role in ipairs({'data', 'labels', 'start', 'result'}) do
    if job[role] then
      local bytes, search, first_holder =
        unpack(redis.call('HMGET', key('blob', job[role]), 'bytes', 'search', 'first_holder'))
      local first_until = first_holder and redis.call('ZSCORE', key('holders', job[role]), first_holder)
      if first_holder == job.id or not first_until or tonumber(first_until) < now then
        total = total + (bytes or 0) + (search and redis.call('HGET', key('blob', search), 'bytes') or 0)
      end
    end
  end
  return total
end
