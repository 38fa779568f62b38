-- Pushes ARGV.values onto the ready list, one after another. ARGV.side is 'front' | 'back'.
-- ARGV.origin is 'new', or 'returned' for values that came out of this list.
-- Returns the batch's number. O(1) a value. Safe to repeat.

local replayed = earlier_reply(redis.call('GET', KEYS.receipt))
if replayed then
  return replayed
end

local room = read_room()
if ARGV.origin == 'returned' then
  -- A first write that adds nothing: even a full Redis must take back what came out of it.
  redis.call('PEXPIRE', KEYS.receipt, ARGV.lifetime)
end
-- The receipt comes after the push, so show first that it will be allowed.
redis.call('SET', KEYS.receipt, '0', 'NX', 'PX', ARGV.lifetime)
local values, now = { unpack(ARGV, ARG.values) }, tonumber(ARGV.now)
if ARGV.side == 'front' then
  redis.call('LPUSH', KEYS.ready, unpack(values))
else
  redis.call('RPUSH', KEYS.ready, unpack(values))
  note_pushed(values, now, ARGV.origin == 'returned' and now or nil)
end
add_room(room, -#values)
record_values(ARGV.origin == 'new' and 'ready' or 'returned', values)
trim_history()
return store_receipt(ARGV.batch)
