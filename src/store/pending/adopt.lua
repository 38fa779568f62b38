-- Moves the first step of a plain sorted set, whose members are payloads, into the queue.
-- KEYS: those of pending.lua, the source set.
-- ARGV: channel, milliseconds in one unit of score, the lowest and highest believable deadline, and
-- the first six bytes of the new entries' ids.
-- Returns how many were moved, and the score that stopped it or nil. O(log n) a member.
-- Safe to repeat with other id bytes.

local keep, previous = keeps_order(), earliest()
redis.call('LLEN', KEYS[1])
local payloads = gather_set(8, 0, STEP_ITEMS, STEP_BYTES)

local scored, members, refused = {}, {}, false
for i, payload in ipairs(payloads) do
  local score = redis.call('ZSCORE', KEYS[8], payload)
  local deadline = math.max(0, math.ceil(tonumber(score) * tonumber(ARGV[2])))
  if deadline > 0 and (deadline < tonumber(ARGV[3]) or deadline > tonumber(ARGV[4])) then
    refused = score
    break
  end
  members[i] = ARGV[5] .. struct.pack('>I2<I8', i, #payload) .. payload
  scored[2 * i - 1], scored[2 * i] = whole(deadline), members[i]
end

if #members > 0 then
  -- Removes nothing: see transfer.lua.
  redis.call('ZREMRANGEBYRANK', KEYS[8], '1', '0')
  need(2, 'ZADD')
  if keep then
    redis.call('RPUSH', KEYS[3], unpack(members))
  end
  redis.call('ZADD', KEYS[2], unpack(scored))
  redis.call('ZREMRANGEBYRANK', KEYS[8], 0, #members - 1)
  announce(ARGV[1], tonumber(scored[1]), previous)
end
return { #members, refused }
