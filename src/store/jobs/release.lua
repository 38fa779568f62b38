-- Returns one step of what workers hold to the head of the ready list. It goes from last to first, so the
-- first value ends up in front. ARGV.scope is 'inbox' for the inbox alone; 'all' for retries and leases too;
-- or 'unheld', which is 'all' without the leases that have not run out. ARGV.passed is how many of those
-- earlier steps have passed over, at the end of the due set. O(log n) a job. Safe to repeat.

local wants_jobs, passed = ARGV.scope ~= 'inbox', tonumber(ARGV.passed)
local function left()
  return redis.call('LLEN', KEYS.inbox) + (wants_jobs and math.max(0, redis.call('ZCARD', KEYS.due) - passed) or 0)
end
if left() == 0 then
  return ReleaseStep { count = 0, left = 0, passed = passed }
end
local room, now = read_room(), ARGV.scope == 'unheld' and server_now() or math.huge
begin_writing()
if wants_jobs then
  check_retries_allowed()
  redis.call('ZCARD', KEYS.lines)
end

-- What is in the inbox still takes up its room.
local count, bytes, from_jobs = 0, 0, 0
for _ = 1, STEP_ITEMS do
  local payload = redis.call('RPOPLPUSH', KEYS.inbox, KEYS.ready)
  if payload then
    count = count + 1
  else
    -- Jobs that wait for their key are last in the due set, and must go before those that they wait for.
    local id, time = unpack(wants_jobs and redis.call('ZRANGE', KEYS.due, '-1', '-1', 'WITHSCORES') or {})
    if passed > 0 and time ~= 'inf' then
      id, time = unpack(redis.call('ZRANGE', KEYS.due, -1 - passed, -1 - passed, 'WITHSCORES'))
    end
    if not id then
      break
    end
    local record, holder, attempts = redis.call('HGET', KEYS.jobs, id), UNHELD, 0
    if record then
      local _
      holder, attempts, _, payload = unpack_job(record)
    end
    if holder ~= UNHELD and tonumber(time) > now then
      passed = passed + 1
    else
      if record then
        redis.call('LPUSH', KEYS.ready, payload)
        redis.call('HDEL', KEYS.jobs, id)
        record_job('returned', id, attempts, payload)
        count, from_jobs = count + 1, from_jobs + 1
      end
      redis.call('ZREM', KEYS.due, id)
      redis.call('ZREM', KEYS.retries, id)
      redis.call('ZREM', KEYS.lines, id)
    end
  end
  bytes = bytes + #(payload or '')
  if bytes >= STEP_BYTES then
    break
  end
end
add_room(room, -from_jobs)
trim_history()
return ReleaseStep { count = count, left = left(), passed = passed }
