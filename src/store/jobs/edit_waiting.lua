-- Changes the jobs with ARGV.ids that wait for a retry. ARGV.change is 'cancel', which deletes them, or the
-- ms from now at which to retry. A job that waits for its key can only be cancelled.
-- Returns how many were waiting. O(log n) a job. A repeat can move a later retry of the same job.

local now, count, wakes_workers = server_now(), 0, false
begin_writing()
check_lines_allowed()
check_retries_allowed()

for i = ARG.ids, #ARGV do
  local id = ARGV[i]
  local score = redis.call('ZSCORE', KEYS.due, id)
  local record = score and redis.call('HGET', KEYS.jobs, id)
  if record and unpack_job(record) == UNHELD and (score ~= 'inf' or ARGV.change == 'cancel') then
    count = count + 1
    if ARGV.change == 'cancel' then
      redis.call('HDEL', KEYS.jobs, id)
      redis.call('ZREM', KEYS.due, id)
      redis.call('ZREM', KEYS.retries, id)
      wakes_workers = leave_lines({ id }) or wakes_workers
    else
      -- `now` is rounded down, and a retry must not come early.
      local time = ARGV.change == '0' and now or now + ARGV.change + 1
      redis.call('ZADD', KEYS.due, string.format('%.0f', time), id)
      note_retry(id, time)
      wakes_workers = true
    end
  end
end
tidy_retries(now)
if wakes_workers then
  -- Has idle workers look again. To a transfer task it is a deadline that has passed, which does no harm.
  redis.pcall('PUBLISH', ARGV.channel, '0')
end
return count
