-- Leases jobs: first those whose lease or retry time has come, then the inbox, then the ready list.
-- Also buries jobs that have used up their attempts, and deletes old dead letters if asked to.
-- KEYS: those of job.lua, then the controls.
-- ARGV: a new fence, most jobs, lease in ms, most attempts, retention of dead letters in ms or -1.
-- Returns ms until the next job is due (0: ask again at once; -1: none), 1 if the controls hold workers
-- back until then, jobs buried, dead letters deleted, (id, attempt, payload)s, and the last errors of the
-- first of those. O(log n) a job. A repeat needs a new fence.

local fence, now, room = ARGV[1], server_now(), read_room()
local allowed, note_starts = admit(now)
local most = math.min(tonumber(ARGV[2]), STEP_ITEMS, allowed)
local expiry = string.format('%.0f', now + ARGV[3])
local due = redis.call('ZRANGEBYSCORE', KEYS[4], '-inf', now, 'LIMIT', '0', most)
local old = ARGV[5] == '-1' and {} or redis.call('ZRANGEBYSCORE', KEYS[5], '-inf', now - ARGV[5], 'LIMIT', '0', '100')
local waiting = { redis.call('LLEN', KEYS[1]), redis.call('LLEN', KEYS[2]) }
if #due + #old + waiting[1] + waiting[2] > 0 then
  begin_writing()
  need(1, 'LRANGE')
end
if #old > 0 then
  redis.call('HDEL', KEYS[3], unpack(old))
  redis.call('ZREM', KEYS[5], unpack(old))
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
  local record = redis.call('HGET', KEYS[3], id)
  if record then
    local holder, attempts, last_error, payload = unpack_job(record)
    if holder ~= UNHELD then
      last_error = 'the lease ran out'
    end
    if holder ~= UNHELD and attempts >= tonumber(ARGV[4]) then
      bury(id, now, attempts, last_error, payload)
      buried, bytes = buried + 1, bytes + #payload
    else
      lease(id, attempts + 1, pack_job(fence, attempts + 1, last_error, payload), payload)
      last_errors[count] = last_error
    end
  else
    redis.call('ZREM', KEYS[4], id)
  end
end

local first_attempt, taken, pack = pack_job(fence, 1, '', ''), { 0, 0 }, struct.pack
for list = 2, 1, -1 do
  local payloads = gather_list(list, 0, math.min(most - count, waiting[list]), STEP_BYTES - bytes)
  for i = 1, #payloads do
    lease(pack('>c16I2', fence, count), 1, first_attempt .. payloads[i], payloads[i])
  end
  taken[list] = #payloads
end

if count > 0 then
  redis.call('HSET', KEYS[3], unpack(records))
  -- Redis walks a small sorted set from its start to insert, so the last id goes in first.
  local leases = {}
  for i = 1, count do
    leases[2 * i - 1], leases[2 * i] = expiry, records[2 * (count - i) + 1]
  end
  redis.call('ZADD', KEYS[4], unpack(leases))
end
for list = 1, 2 do
  if taken[list] > 0 then
    redis.call('LTRIM', KEYS[list], taken[list], '-1')
  end
end
add_room(room, taken[1] + taken[2])

local held_for = note_starts(count)
if held_for then
  -- What a blocked worker has moved to the inbox goes back to where Java and `take` see it.
  for _ = 1, math.min(waiting[2] - taken[2], STEP_ITEMS) do
    redis.pcall('RPOPLPUSH', KEYS[2], KEYS[1])
  end
  return { held_for, 1, buried, #old, claimed, last_errors }
end

local wait = 0
if taken[1] == waiting[1] and taken[2] == waiting[2] and #old < 100 then
  local score = redis.call('ZRANGE', KEYS[4], '0', '0', 'WITHSCORES')[2]
  wait = score and math.max(0, math.min(score - now, 2 ^ 40)) or -1
end
return { wait, 0, buried, #old, claimed, last_errors }
