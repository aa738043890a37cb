-- The files of this folder are put before every script. This one has the keys and the clock.
-- A script's arguments come as one JSON object. Times are milliseconds on Redis's clock.

local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local NEVER = math.huge

local function key(...)
  return 'tsne:' .. table.concat({...}, ':')
end

local function read_hash(name)
  local flat, hash = redis.call('HGETALL', name), {}
  for i = 1, #flat, 2 do hash[flat[i]] = flat[i + 1] end
  return hash
end

local function expire_at(name, time)
  if time == NEVER then redis.call('PERSIST', name) else redis.call('PEXPIREAT', name, time) end
end

local function count(name, amount)
  redis.call('HINCRBYFLOAT', key('counters'), name, amount or 1)
end

local function memory_use()
  local info = redis.call('INFO', 'memory')
  local limit = tonumber(info:match('\nmaxmemory:(%d+)'))
  return tonumber(info:match('used_memory:(%d+)')), limit
end
