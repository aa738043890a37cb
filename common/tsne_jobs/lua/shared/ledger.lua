-- The ledger. A blob is entered before its first byte is written and struck out after its last is removed,
-- so no death leaves bytes that nobody knows of. Its size is charged to accounts, such as its owner's.

local function charge(accounts, bytes)
  for _, account in ipairs(accounts) do
    if redis.call('HINCRBY', key('room'), account, bytes) == 0 then redis.call('HDEL', key('room'), account) end
  end
end

-- Each of `bounds` has an account, the bytes that are wanted of it, and the most that it may then hold.
local function has_room(bounds)
  for _, bound in ipairs(bounds) do
    if (redis.call('HGET', key('room'), bound.account) or 0) + bound.bytes > bound.limit then return false end
  end
  return true
end

local function ledger_entry(blob)
  local entry = redis.call('HGET', key('ledger'), blob)
  return entry and cjson.decode(entry)
end

-- What is removed from Redis stays in its log until that is rewritten.
local function note_deletion()
  redis.call('HSETNX', key('store'), 'deleted_at', now)
end

local function strike_out(blob)
  local entry = ledger_entry(blob)
  if not entry then return end
  charge(entry.accounts, -entry.bytes)
  redis.call('HDEL', key('ledger'), blob)
  redis.call('ZREM', key('due'), blob)
end

-- Nobody can read the blob after this. One that is kept outside Redis falls due, for a caller to remove.
local function drop_blob(blob)
  redis.call('UNLINK', key('blob', blob))
  local entry = ledger_entry(blob)
  if entry then redis.call('ZREM', key('spares', entry.place), blob) end
  if entry and entry.place == 'files' then return redis.call('ZADD', key('due'), 0, blob) end
  strike_out(blob)
  note_deletion()
end

local function keep_blob(blob, time)
  if redis.call('EXISTS', key('blob', blob)) == 0 then return end
  expire_at(key('blob', blob), time)
  redis.call('ZADD', key('due'), 'XX', time, blob)
end
