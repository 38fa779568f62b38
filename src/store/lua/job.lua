-- KEYS: 1 ready list, 2 inbox, 3 jobs, 4 due set, 5 dead set, 6 a scratch key for reading the clock,
-- 7 the retries that lie ahead, and then those of room.lua.
-- The client's clock comes before each script's own ARGV. Needs need.lua and clock.lua.
-- A job is: fence (16 bytes), attempts (4), length of the last error (4), that error, payload.

local sent_at = tonumber(table.remove(ARGV, 1))

-- The fence of a job that nobody holds.
local UNHELD = string.rep('\0', 16)

local function pack_job(fence, attempts, last_error, payload)
  return fence .. struct.pack('<I4I4', attempts, #last_error) .. last_error .. payload
end

-- Gives fence, attempts, last error and payload. A record of another shape is all payload, so that
-- it is neither lost nor in the way.
local function unpack_job(record)
  if #record >= 24 then
    local attempts, size = struct.unpack('<I4I4', record, 17)
    if 24 + size <= #record then
      return string.sub(record, 1, 16), attempts, string.sub(record, 25, 24 + size), string.sub(record, 25 + size)
    end
  end
  return UNHELD, 0, '', record
end

-- Leases go by Redis's clock.
local function server_now()
  return redis_now(6, sent_at)
end

-- Fails on a key of the wrong type. Then comes a first write that removes nothing, after which a
-- full Redis runs the rest. Then it fails if the user may not move a job.
local function begin_writing()
  redis.call('LLEN', KEYS[1])
  redis.call('HLEN', KEYS[3])
  redis.call('ZCARD', KEYS[4])
  redis.call('ZCARD', KEYS[5])
  redis.call('LTRIM', KEYS[2], '0', '-1')
  need(1, 'LPUSH')
  need(3, 'HSET', 'HDEL', 'HGET')
  need(4, 'ZADD', 'ZREM', 'ZRANGE')
end

local function bury(id, now, attempts, last_error, payload)
  redis.call('HSET', KEYS[3], id, pack_job(UNHELD, attempts, last_error, payload))
  redis.call('ZADD', KEYS[5], now, id)
  redis.call('ZREM', KEYS[4], id)
end

