-- Moves the last ready value to the head of another list, unless the queue is paused.
-- KEYS: ready list, those of room.lua, the controls, the other list.
-- Returns the value or nil, and 1 if the queue is paused or bounded, so that a plain command cannot
-- take this script's place. O(1). Never repeat it: it would move a second value.

-- The other list may have any name, so room.lua takes it for a counter.
if ROOMS[#ROOMS] == #KEYS then
  ROOMS[#ROOMS] = nil
end
local room = read_room()
if redis.call('HGET', KEYS[#KEYS - 1], 'paused') then
  return { false, 1 }
end
local value = redis.call('RPOPLPUSH', KEYS[1], KEYS[#KEYS])
add_room(room, value and KEYS[1] ~= KEYS[#KEYS] and 1 or 0)
return { value, room and 1 or 0 }
