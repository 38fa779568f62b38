-- Pushes onto the tail of a bounded queue as many of ARGV.values as it has room for.
-- Returns the batch's number and, for each value, the room that it left or -1 if it found none.
-- O(1) a value. Safe to repeat.

local replayed = earlier_reply(redis.call('GET', KEYS.receipt))
if replayed then
  return replayed
end

local room = read_room()
if not room then
  return redis.error_reply('ERR the capacity of the queue ' .. KEYS.ready .. ' has not been set')
end
redis.call('LLEN', KEYS.ready)
-- A first write that adds, so that a full Redis refuses the batch whole. A batch that finds no room
-- gets its receipt too, or a copy of it that arrives late could push what its callers offer again.
redis.call('SET', KEYS.receipt, '0', 'NX', 'PX', ARGV.lifetime)

local offered = #ARGV - ARG.values + 1
local fitting = math.max(0, math.min(room.left, offered))
if fitting > 0 then
  local values, now = { unpack(ARGV, ARG.values, ARG.values + fitting - 1) }, tonumber(ARGV.now)
  redis.call('RPUSH', KEYS.ready, unpack(values))
  add_room(room, -fitting)
  note_pushed(values, now)
  record_values('ready', values)
  trim_history()
end
local reply = { ARGV.batch }
for i = 1, offered do
  reply[i + 1] = i <= fitting and string.format('%.0f', room.left - i) or '-1'
end
return store_receipt(table.concat(reply, ' '))
