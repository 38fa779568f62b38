-- Returns one step of what workers hold to the head of the ready list: the inbox and then, if asked,
-- retries and leases. It goes from last to first, so the first ends up in front.
-- KEYS: those of job.lua. ARGV: 'inbox' | 'unheld' | 'all', and how many rows at the end of the due set
-- earlier steps have passed over. 'unheld' passes over the leases that have not run out.
-- Returns how many were returned, how many are left to look at, and how many have been passed over.
-- O(log n) a job. Safe to repeat.

local wants_jobs, passed = ARGV[1] ~= 'inbox', tonumber(ARGV[2])
local function left()
  return redis.call('LLEN', KEYS[2]) + (wants_jobs and math.max(0, redis.call('ZCARD', KEYS[4]) - passed) or 0)
end
if left() == 0 then
  return { 0, 0, passed }
end
local room, now = read_room(), ARGV[1] == 'unheld' and server_now() or math.huge
begin_writing()
if wants_jobs then
  need_retries(7)
end

-- What is in the inbox still takes up its room.
local count, bytes, from_jobs = 0, 0, 0
for _ = 1, STEP_ITEMS do
  local payload = redis.call('RPOPLPUSH', KEYS[2], KEYS[1])
  if payload then
    count = count + 1
  else
    local id, time = unpack(wants_jobs and redis.call('ZRANGE', KEYS[4], -1 - passed, -1 - passed, 'WITHSCORES') or {})
    if not id then
      break
    end
    local record, holder = redis.call('HGET', KEYS[3], id), UNHELD
    if record then
      local _
      holder, _, _, payload = unpack_job(record)
    end
    if holder ~= UNHELD and tonumber(time) > now then
      passed = passed + 1
    else
      if record then
        redis.call('LPUSH', KEYS[1], payload)
        redis.call('HDEL', KEYS[3], id)
        count, from_jobs = count + 1, from_jobs + 1
      end
      redis.call('ZREM', KEYS[4], id)
      redis.call('ZREM', KEYS[7], id)
    end
  end
  bytes = bytes + #(payload or '')
  if bytes >= STEP_BYTES then
    break
  end
end
add_room(room, -from_jobs)
return { count, left(), passed }
