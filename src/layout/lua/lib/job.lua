-- KEYS: 1 ready list, 2 inbox, 3 jobs, 4 due set, 5 dead set.
-- A job is: fence (16 bytes), attempts (4), length of the last error (4), that error, payload.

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

-- Leases go by the server's clock, on which all workers agree.
local function server_now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Fails on a key of the wrong type. Then comes a first write that removes nothing, after which a
-- full Redis runs the rest.
local function begin_writing()
  redis.call('LLEN', KEYS[1])
  redis.call('HLEN', KEYS[3])
  redis.call('ZCARD', KEYS[4])
  redis.call('ZCARD', KEYS[5])
  redis.call('LTRIM', KEYS[2], '0', '-1')
end

local function bury(id, now, attempts, last_error, payload)
  redis.call('HSET', KEYS[3], id, pack_job(UNHELD, attempts, last_error, payload))
  redis.call('ZADD', KEYS[5], now, id)
  redis.call('ZREM', KEYS[4], id)
end

