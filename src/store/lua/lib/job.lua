-- KEYS: 1 ready list, 2 inbox, 3 jobs, 4 due set, 5 dead set, 6 a scratch key for reading the clock,
-- 7 the retries that lie ahead and, for a bounded queue, 8 its room.
-- The client's clock comes before each script's own ARGV. Needs need.lua.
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

-- The server's clock, for a server that refuses TIME. `sent_at` alone would cut leases and retries
-- short, as a request may be sent again much later. So it is only the first guess in a search for the
-- last time at which a key counts as expired: a few calls, and two more each time that the error doubles.
local function now_by_expiry()
  local function has_passed(time)
    redis.call('SET', KEYS[6], '', 'PXAT', string.format('%.0f', time))
    return redis.call('EXISTS', KEYS[6]) == 0
  end
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS[6])
  local past, future, reach = sent_at - 1, sent_at + 1, 2
  while not has_passed(past) do
    past, future, reach = past - reach, past, reach * 2
  end
  while has_passed(future) do
    past, future, reach = future, future + reach, reach * 2
  end
  while future - past > 1 do
    local middle = math.floor((past + future) / 2)
    if has_passed(middle) then
      past = middle
    else
      future = middle
    end
  end
  redis.call('UNLINK', KEYS[6])
  return past
end

-- Leases go by the server's clock, on which all workers agree.
local function server_now()
  local time = redis.pcall('TIME')
  if time.err then
    return now_by_expiry()
  end
  return time[1] * 1000 + math.floor(time[2] / 1000)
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

