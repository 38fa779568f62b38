-- Changes the job ARGV.id. For one that waits for a retry, ARGV.change is 'cancel', which deletes it, or the ms from
-- now at which to retry. One that waits for its key can only be cancelled. 'cancel running' deletes one that is held.
-- Returns 1 if the job was in that state. O(log n). A repeat can move a later retry of the same job.

local now, id, change = server_now(), ARGV.id, ARGV.change
begin_writing()
check_lines_allowed()
check_retries_allowed()

local score = redis.call('ZSCORE', KEYS.due, id)
local record = score and redis.call('HGET', KEYS.jobs, id)
local holder, attempts, _, payload = unpack_job(record or '')
local is_held, cancels = holder ~= UNHELD, not tonumber(change)
if not record or is_held ~= (change == 'cancel running') or (score == 'inf' and not cancels) then
  return 0
end

-- To a transfer task, both messages are deadlines that have passed, which do no harm.
local wakes_workers = true
if cancels then
  redis.call('HDEL', KEYS.jobs, id)
  redis.call('ZREM', KEYS.due, id)
  redis.call('ZREM', KEYS.retries, id)
  record_job('cancelled', id, attempts, payload)
  if is_held then
    redis.pcall('PUBLISH', ARGV.channel, '1')
  end
  wakes_workers = leave_lines({ id })
else
  -- `now` is rounded down, and a retry must not come early.
  local time = change == '0' and now or now + change + 1
  redis.call('ZADD', KEYS.due, string.format('%.0f', time), id)
  note_retry(id, time)
  record_job('rescheduled', id, attempts, payload, nil, nil, string.format('%.0f', time))
end
tidy_retries(now)
if wakes_workers then
  redis.pcall('PUBLISH', ARGV.channel, '0')
end
trim_history()
return 1
