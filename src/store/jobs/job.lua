-- A job is a value that a worker has claimed. The hash KEYS.jobs has its record by its id. The id is also in
-- KEYS.due, by the end of its lease or the time of its retry, or else in KEYS.dead.
-- Needs preflight.lua, clock.lua and job_record.lua.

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

local function bury(id, now, attempts, details, payload)
  redis.call('HSET', KEYS.jobs, id, pack_job(UNHELD, attempts, details, payload))
  redis.call('ZADD', KEYS.dead, now, id)
  redis.call('ZREM', KEYS.due, id)
end
