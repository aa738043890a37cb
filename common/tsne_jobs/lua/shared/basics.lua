-- The files of this folder are put before every script. This one has the keys and the clock.
-- A script's arguments come as one JSON object. Times are milliseconds on Redis's clock.

local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local microseconds = string.format('%d%06d', clock[1], clock[2])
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

-- Not HINCRBYFLOAT, which Redis 8 logs as a command that earlier servers cannot replay.
local function count(name, amount)
  redis.call('HSET', key('counters'), name, (redis.call('HGET', key('counters'), name) or 0) + (amount or 1))
end

-- For what is soon written again, and so is not worth a write to the disk.
local function unlogged(write)
  redis.set_repl(redis.REPL_REPLICA)
  write()
  redis.set_repl(redis.REPL_ALL)
end
