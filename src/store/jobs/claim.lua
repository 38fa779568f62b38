-- Leases up to ARGV.most jobs for ARGV.lease ms, under ARGV.fence: first those whose lease or retry time has
-- come, then the inbox, then the ready list. A job whose lease has run out on attempt ARGV.max_attempts is
-- buried instead. Dead letters that are older than ARGV.retention ms are deleted, unless that is -1.
-- With ARGV.is_ordered 1, new values go through admit.lua.
-- O(log n) a job. A repeat needs a new fence.

local fence, now, room = ARGV.fence, server_now(), read_room()
local allowed, note_starts = allowed_starts(now)
local most = math.min(tonumber(ARGV.most), STEP_ITEMS, allowed)
local expiry = string.format('%.0f', now + ARGV.lease)
local due = redis.call('ZRANGEBYSCORE', KEYS.due, '-inf', now, 'LIMIT', '0', most)
local old = ARGV.retention == '-1' and {}
  or redis.call('ZRANGEBYSCORE', KEYS.dead, '-inf', now - ARGV.retention, 'LIMIT', '0', '100')
local waiting = { [KEY.ready] = redis.call('LLEN', KEYS.ready), [KEY.inbox] = redis.call('LLEN', KEYS.inbox) }
if #due + #old + waiting[KEY.ready] + waiting[KEY.inbox] > 0 then
  begin_writing()
  check_allowed(KEY.ready, 'LRANGE')
  if #due > 0 or ARGV.is_ordered == '1' then
    check_lines_allowed()
  end
end
for _, id in ipairs(history and old or {}) do
  local record = redis.call('HGET', KEYS.jobs, id)
  if record then
    local _, attempts, _, payload = unpack_job(record)
    record_job('purged', id, attempts, payload)
  end
end
if #old > 0 then
  redis.call('HDEL', KEYS.jobs, unpack(old))
  redis.call('ZREM', KEYS.dead, unpack(old))
end

local claimed, records, count, bytes, buried = {}, {}, 0, 0, 0
local all_details, ran_out = {}, 0
local function lease(id, attempt, record, payload)
  claimed[3 * count + 1], claimed[3 * count + 2], claimed[3 * count + 3] = id, attempt, payload
  records[2 * count + 1], records[2 * count + 2] = id, record
  count, bytes = count + 1, bytes + #payload
  if history then
    record_job('started', id, attempt, payload)
  end
end

for _, id in ipairs(due) do
  if bytes >= STEP_BYTES then
    break
  end
  local record = redis.call('HGET', KEYS.jobs, id)
  if record then
    local holder, attempts, details, payload = unpack_job(record)
    local last_error, note, host = unpack_details(details)
    local is_over = holder ~= UNHELD and attempts >= tonumber(ARGV.max_attempts)
    if holder ~= UNHELD then
      last_error, ran_out = 'the lease ran out', ran_out + 1
      record_job(is_over and 'buried' or 'failed', id, attempts, payload, last_error, host)
    end
    if is_over then
      bury(id, now, attempts, pack_details(last_error, note, host), payload)
      leave_lines({ id })
      buried, bytes = buried + 1, bytes + #payload
    else
      details = pack_details(last_error, note, ARGV.host)
      lease(id, attempts + 1, pack_job(fence, attempts + 1, details, payload), payload)
      all_details[count] = details
    end
  else
    redis.call('ZREM', KEYS.due, id)
    leave_lines({ id })
  end
end

local may_take = most > count and waiting[KEY.ready] + waiting[KEY.inbox] > 0
local next_note = may_take and deadline_notes(waiting[KEY.inbox], waiting[KEY.ready], now)
local first_attempt, pack, retried = pack_job(fence, 1, pack_details('', '', ARGV.host), ''), struct.pack, count
local function start(payload, note, id)
  local details = note ~= '' and pack_details('', note, ARGV.host)
  local record = details and pack_job(fence, 1, details, payload) or first_attempt .. payload
  lease(id or pack('>c16I2', fence, count), 1, record, payload)
  if details then
    for i = #all_details + 1, count do
      all_details[i] = i == count and details or ''
    end
  end
end
local taken, upcoming = {}, {}
if ARGV.is_ordered == '1' and allowed > 0 then
  taken, upcoming = admit_in_order(waiting, most - count, STEP_BYTES - bytes, now, start, next_note)
else
  for _, list in ipairs({ KEY.inbox, KEY.ready }) do
    local payloads = read_list(list, 0, math.min(most - count, waiting[list]), STEP_BYTES - bytes)
    for i = 1, #payloads do
      start(payloads[i], next_note and next_note() or '')
    end
    taken[list] = #payloads
  end
end

if count > 0 then
  redis.call('HSET', KEYS.jobs, unpack(records))
  -- Redis walks a small sorted set from its start to insert, so the last id goes in first.
  local leases = {}
  for i = 1, count do
    leases[2 * i - 1], leases[2 * i] = expiry, records[2 * (count - i) + 1]
  end
  redis.call('ZADD', KEYS.due, unpack(leases))
end
for list, length in pairs(taken) do
  if length > 0 then
    redis.call('LTRIM', KEYS[list], length, '-1')
  end
end
add_room(room, taken[KEY.ready] + taken[KEY.inbox])

local held_for, next_in = note_starts(count), 0
if held_for then
  -- What a blocked worker has moved to the inbox goes back to where Java and `take` see it.
  for _ = 1, math.min(waiting[KEY.inbox] - taken[KEY.inbox], STEP_ITEMS) do
    redis.pcall('RPOPLPUSH', KEYS.inbox, KEYS.ready)
  end
  next_in = held_for
elseif taken[KEY.ready] == waiting[KEY.ready] and taken[KEY.inbox] == waiting[KEY.inbox] and #old < 100 then
  local id, score = unpack(redis.call('ZRANGE', KEYS.due, '0', '0', 'WITHSCORES'))
  if score == 'inf' then
    -- It waits for a job that is gone.
    begin_writing()
    check_lines_allowed()
    score = '0'
    redis.call('ZADD', KEYS.due, score, id)
    join_line(id)
  end
  next_in = score and math.max(0, math.min(score - now, 2 ^ 40))
end
add_to_totals(0, ran_out)
trim_history()
return ClaimReply {
  jobs = claimed, details = all_details, buried = buried, forgotten = #old, next_in = next_in,
  is_held_back = held_for ~= nil, upcoming = upcoming,
  lined_up = taken[KEY.ready] + taken[KEY.inbox] - (count - retried),
}
