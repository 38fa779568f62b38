-- Deletes jobs that wait for a retry, or gives them another time.
-- KEYS: those of job.lua. ARGV: 'cancel' or the ms from now at which to retry, channel, then ids.
-- Returns how many were waiting. O(log n) a job. A repeat can move a later retry of the same job.

local now, count = server_now(), 0
begin_writing()
need(4, 'ZSCORE')
need_retries(7)

for i = 3, #ARGV do
  local id = ARGV[i]
  local record = redis.call('ZSCORE', KEYS[4], id) and redis.call('HGET', KEYS[3], id)
  if record and unpack_job(record) == UNHELD then
    count = count + 1
    if ARGV[1] == 'cancel' then
      redis.call('HDEL', KEYS[3], id)
      redis.call('ZREM', KEYS[4], id)
      redis.call('ZREM', KEYS[7], id)
    else
      -- `now` is rounded down, and a retry must not come early.
      local time = ARGV[1] == '0' and now or now + ARGV[1] + 1
      redis.call('ZADD', KEYS[4], string.format('%.0f', time), id)
      note_retry(7, id, time)
    end
  end
end
tidy_retries(7, now)
if count > 0 and ARGV[1] ~= 'cancel' then
  -- Has idle workers look again. To a transfer task it is a deadline that has passed, which does no harm.
  redis.pcall('PUBLISH', ARGV[2], '0')
end
return count
