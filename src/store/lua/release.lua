-- Returns one step of what workers hold to the head of the ready list: the inbox and then, if asked,
-- leases and retries. It goes from last to first, so the first ends up in front.
-- KEYS: those of job.lua. ARGV: 'inbox' | 'all'.
-- Returns how many were returned, and how many are left. O(log n) a job. Safe to repeat.

local function left()
  return redis.call('LLEN', KEYS[2]) + (ARGV[1] == 'all' and redis.call('ZCARD', KEYS[4]) or 0)
end
if left() == 0 then
  return { 0, 0 }
end
local room = read_room()
begin_writing()
if ARGV[1] == 'all' then
  need_retries(7)
end

-- What is in the inbox still takes up its room.
local count, bytes, from_jobs = 0, 0, 0
for _ = 1, STEP_ITEMS do
  local payload = redis.call('RPOPLPUSH', KEYS[2], KEYS[1])
  if not payload then
    local id = ARGV[1] == 'all' and redis.call('ZRANGE', KEYS[4], '-1', '-1')[1]
    if not id then
      break
    end
    local record = redis.call('HGET', KEYS[3], id)
    if record then
      payload = select(4, unpack_job(record))
      redis.call('LPUSH', KEYS[1], payload)
      redis.call('HDEL', KEYS[3], id)
      from_jobs = from_jobs + 1
    end
    redis.call('ZREM', KEYS[4], id)
    redis.call('ZREM', KEYS[7], id)
  end
  if payload then
    count, bytes = count + 1, bytes + #payload
  end
  if bytes >= STEP_BYTES then
    break
  end
end
add_room(room, -from_jobs)
return { count, left() }
