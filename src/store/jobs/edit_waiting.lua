-- Changes the jobs with ARGV.ids that wait for a retry. ARGV.change is 'cancel', which deletes them, or the
-- ms from now at which to retry.
-- Returns how many were waiting. O(log n) a job. A repeat can move a later retry of the same job.

local now, count = server_now(), 0
begin_writing()
check_allowed(KEY.due, 'ZSCORE')
check_retries_allowed()

for i = ARG.ids, #ARGV do
  local id = ARGV[i]
  local record = redis.call('ZSCORE', KEYS.due, id) and redis.call('HGET', KEYS.jobs, id)
  if record and unpack_job(record) == UNHELD then
    count = count + 1
    if ARGV.change == 'cancel' then
      redis.call('HDEL', KEYS.jobs, id)
      redis.call('ZREM', KEYS.due, id)
      redis.call('ZREM', KEYS.retries, id)
    else
      -- `now` is rounded down, and a retry must not come early.
      local time = ARGV.change == '0' and now or now + ARGV.change + 1
      redis.call('ZADD', KEYS.due, string.format('%.0f', time), id)
      note_retry(id, time)
    end
  end
end
tidy_retries(now)
if count > 0 and ARGV.change ~= 'cancel' then
  -- Has idle workers look again. To a transfer task it is a deadline that has passed, which does no harm.
  redis.pcall('PUBLISH', ARGV.channel, '0')
end
return count
