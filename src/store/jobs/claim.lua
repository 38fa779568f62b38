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
if #old > 0 then
  redis.call('HDEL', KEYS.jobs, unpack(old))
  redis.call('ZREM', KEYS.dead, unpack(old))
end

local claimed, records, count, bytes, buried = {}, {}, 0, 0, 0
local last_errors = {}
local function lease(id, attempt, record, payload)
  claimed[3 * count + 1], claimed[3 * count + 2], claimed[3 * count + 3] = id, attempt, payload
  records[2 * count + 1], records[2 * count + 2] = id, record
  count, bytes = count + 1, bytes + #payload
end

for _, id in ipairs(due) do
  if bytes >= STEP_BYTES then
    break
  end
  local record = redis.call('HGET', KEYS.jobs, id)
  if record then
    local holder, attempts, last_error, payload = unpack_job(record)
    if holder ~= UNHELD then
      last_error = 'the lease ran out'
    end
    if holder ~= UNHELD and attempts >= tonumber(ARGV.max_attempts) then
      bury(id, now, attempts, last_error, payload)
      leave_lines({ id })
      buried, bytes = buried + 1, bytes + #payload
    else
      lease(id, attempts + 1, pack_job(fence, attempts + 1, last_error, payload), payload)
      last_errors[count] = last_error
    end
  else
    redis.call('ZREM', KEYS.due, id)
    leave_lines({ id })
  end
end

local first_attempt, pack, retried = pack_job(fence, 1, '', ''), struct.pack, count
local function start(payload, id)
  lease(id or pack('>c16I2', fence, count), 1, first_attempt .. payload, payload)
end
local taken, upcoming = {}, {}
if ARGV.is_ordered == '1' and allowed > 0 then
  taken, upcoming = admit_in_order(waiting, most - count, STEP_BYTES - bytes, now, start)
else
  for _, list in ipairs({ KEY.inbox, KEY.ready }) do
    local payloads = read_list(list, 0, math.min(most - count, waiting[list]), STEP_BYTES - bytes)
    for i = 1, #payloads do
      start(payloads[i])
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
return ClaimReply {
  jobs = claimed, last_errors = last_errors, buried = buried, forgotten = #old, next_in = next_in,
  is_held_back = held_for ~= nil, upcoming = upcoming,
  lined_up = taken[KEY.ready] + taken[KEY.inbox] - (count - retried),
}
