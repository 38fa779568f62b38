-- A job is a value that a worker has claimed. The hash KEYS.jobs has its record by its id: fence (16 bytes),
-- attempts (4), length of the last error (4), that error, payload. The id is also in KEYS.due, by the end of
-- its lease or the time of its retry, or else in KEYS.dead. Needs preflight.lua and clock.lua.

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

-- Leases go by Redis's clock. ARGV.sent_at is the client's.
local function server_now()
  return redis_now(tonumber(ARGV.sent_at))
end

-- Fails on a key of the wrong type. Then comes a first write that removes nothing, after which a
-- full Redis runs the rest. Then it fails if the user may not move a job.
local function begin_writing()
  redis.call('LLEN', KEYS.ready)
  redis.call('HLEN', KEYS.jobs)
  redis.call('ZCARD', KEYS.due)
  redis.call('ZCARD', KEYS.dead)
  redis.call('LTRIM', KEYS.inbox, '0', '-1')
  check_allowed(KEY.ready, 'LPUSH')
  check_allowed(KEY.jobs, 'HSET', 'HDEL', 'HGET')
  check_allowed(KEY.due, 'ZADD', 'ZREM', 'ZRANGE')
end

local function bury(id, now, attempts, last_error, payload)
  redis.call('HSET', KEYS.jobs, id, pack_job(UNHELD, attempts, last_error, payload))
  redis.call('ZADD', KEYS.dead, now, id)
  redis.call('ZREM', KEYS.due, id)
end
