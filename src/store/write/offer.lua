-- Stores a batch of delayed entries. ARGV.entries are pairs of a deadline and an entry, and
-- ARGV.first_deadline is the earliest of those deadlines.
-- Returns the batch's number. O(log n) an entry. Safe to repeat.
--
-- No script runs more often, so this one spends as few calls as it can, and does without preflight.lua and
-- pending.lua.

local receipt, is_dropped = unpack(redis.call('MGET', KEYS.receipt, KEYS.drop_mode))
local replayed = earlier_reply(receipt)
if replayed then
  return replayed
end

-- Fails on a key of the wrong type, to which the value could never be moved.
redis.call('LLEN', KEYS.ready)
local first = redis.call('ZRANGEBYSCORE', KEYS.pending, '0', ARGV.first_deadline, 'LIMIT', '0', '1')[1]

-- Redis does not roll back, so show first that the later writes will be allowed, as preflight.lua does.
local may = redis.acl_check_cmd
if not may then
  redis.call('ZADD', KEYS.pending, 'XX', '0', 'rs1:nobody')
  if not is_dropped then
    -- The mode's key is absent, so this changes nothing.
    redis.call('SET', KEYS.drop_mode, 'drop', 'XX')
  end
elseif not (may('ZADD', KEYS.pending, '0', '') and may('SET', KEYS.receipt, '')) then
  return redis.error_reply('NOPERM this user may not run both ZADD and SET on the keys of this queue')
end

-- The first write adds, so a full Redis refuses the batch whole.
if not is_dropped then
  local members = {}
  for i = ARG.entries, #ARGV, 2 do
    members[(i - ARG.entries) / 2 + 1] = ARGV[i + 1]
  end
  redis.call('RPUSH', KEYS.order, unpack(members))
end
store_receipt(ARGV.batch)
redis.call('ZADD', KEYS.pending, unpack(ARGV, ARG.entries))

if not first then
  redis.pcall('PUBLISH', ARGV.channel, ARGV.first_deadline)
end
return ARGV.batch
