-- Pushes values onto one end of the ready list, one after another.
-- KEYS: ready list, those of room.lua, receipt.
-- ARGV: batch number, receipt lifetime, 'front' | 'back', 'new' | 'returned', then the values.
-- Returns the batch number. O(1) a value. Safe to repeat.

local replayed = replay(redis.call('GET', KEYS[#KEYS]))
if replayed then
  return replayed
end

local room = read_room()
if ARGV[4] == 'returned' then
  -- A first write that adds nothing: even a full Redis must take back what came out of it.
  redis.call('PEXPIRE', KEYS[#KEYS], ARGV[2])
end
-- The receipt comes after the push, so show first that it will be allowed.
redis.call('SET', KEYS[#KEYS], '0', 'NX', 'PX', ARGV[2])
if ARGV[3] == 'front' then
  redis.call('LPUSH', KEYS[1], unpack(ARGV, 5))
else
  redis.call('RPUSH', KEYS[1], unpack(ARGV, 5))
end
add_room(room, 4 - #ARGV)
return sign(ARGV[1])
