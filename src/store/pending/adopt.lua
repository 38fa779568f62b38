-- Moves the first step of KEYS.source, a plain sorted set whose members are payloads, into the queue.
-- It stops at a deadline that is not from ARGV.lowest to ARGV.highest, which is taken for a mistake.
-- ARGV.id_start has the first six bytes of the new entries' ids.
-- O(log n) a member. Safe to repeat with other id bytes.

local keep, previous = keeps_order(), earliest()
redis.call('LLEN', KEYS.ready)
local payloads = read_set(KEY.source, 0, STEP_ITEMS, STEP_BYTES)

local scored, members, refused = {}, {}, false
for i, payload in ipairs(payloads) do
  local score = redis.call('ZSCORE', KEYS.source, payload)
  local deadline = math.max(0, math.ceil(tonumber(score) * tonumber(ARGV.millis_per_unit)))
  if deadline > 0 and (deadline < tonumber(ARGV.lowest) or deadline > tonumber(ARGV.highest)) then
    refused = score
    break
  end
  members[i] = ARGV.id_start .. struct.pack('>I2<I8', i, #payload) .. payload
  scored[2 * i - 1], scored[2 * i] = whole(deadline), members[i]
end

if #members > 0 then
  -- A first write that removes nothing, so that a full Redis runs the rest.
  redis.call('ZREMRANGEBYRANK', KEYS.source, '1', '0')
  check_allowed(KEY.pending, 'ZADD')
  if keep then
    redis.call('RPUSH', KEYS.order, unpack(members))
  end
  redis.call('ZADD', KEYS.pending, unpack(scored))
  redis.call('ZREMRANGEBYRANK', KEYS.source, 0, #members - 1)
  announce(ARGV.channel, tonumber(scored[1]), previous)
end
return Adopted { moved = #members, refused_score = refused }
