-- Stores a batch of delayed entries.
-- KEYS: ready list, pending set, order list, order-list mode, receipt.
-- ARGV: batch number, receipt lifetime, channel, the batch's first deadline, then (deadline, entry)s.
-- Returns the batch number. O(log n) an entry. Safe to repeat.
--
-- This is the hottest script, so it spends as few calls as it can and does without need.lua and
-- pending.lua.

local stored = redis.call('MGET', KEYS[5], KEYS[4])
local replayed = replay(stored[1])
if replayed then
  return replayed
end

redis.call('LLEN', KEYS[1])
local first = redis.call('ZRANGEBYSCORE', KEYS[2], '0', ARGV[4], 'LIMIT', '0', '1')[1]

-- Redis does not roll back, so show first that the later writes will be allowed, as need.lua does.
local may = redis.acl_check_cmd
if not may then
  redis.call('ZADD', KEYS[2], 'XX', '0', 'rs1:nobody')
  if not stored[2] then
    -- The mode's key is absent, so this changes nothing.
    redis.call('SET', KEYS[4], 'drop', 'XX')
  end
elseif not (may('ZADD', KEYS[2], '0', '') and may('SET', KEYS[5], '')) then
  return redis.error_reply('NOPERM this user may not run both ZADD and SET on the keys of this queue')
end

-- The first write adds, so a full Redis refuses the batch whole.
if not stored[2] then
  local members = {}
  for i = 6, #ARGV, 2 do
    members[i / 2 - 2] = ARGV[i]
  end
  redis.call('RPUSH', KEYS[3], unpack(members))
end
sign(ARGV[1])
redis.call('ZADD', KEYS[2], unpack(ARGV, 5))

if not first then
  redis.pcall('PUBLISH', ARGV[3], ARGV[4])
end
return ARGV[1]
