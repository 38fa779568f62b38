-- Pushes onto the tail of a bounded queue as many of the values as it has room for.
-- KEYS: ready list, those of room.lua, receipt. ARGV: batch number, receipt lifetime, then the values.
-- Returns the batch number and, for each value, the room that it left or -1 if it found none.
-- O(1) a value. Safe to repeat.

local replayed = replay(redis.call('GET', KEYS[3]))
if replayed then
  return replayed
end

local room = read_room()
if not room then
  return redis.error_reply('ERR the capacity of the queue ' .. KEYS[1] .. ' has not been set')
end
redis.call('LLEN', KEYS[1])
-- A first write that adds, so that a full Redis refuses the batch whole. A batch that finds no room
-- gets its receipt too, or a copy of it that arrives late could push what its callers offer again.
redis.call('SET', KEYS[3], '0', 'NX', 'PX', ARGV[2])

local fitting = math.max(0, math.min(room.left, #ARGV - 2))
if fitting > 0 then
  redis.call('RPUSH', KEYS[1], unpack(ARGV, 3, 2 + fitting))
  add_room(room, -fitting)
end
local reply = { ARGV[1] }
for i = 1, #ARGV - 2 do
  reply[i + 1] = i <= fitting and string.format('%.0f', room.left - i) or '-1'
end
return sign(table.concat(reply, ' '))
