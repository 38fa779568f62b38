-- Moves the last ready value to the head of the list KEYS.target, unless the queue is paused.
-- O(1). Never repeat it: it would move a second value.

local room = read_room()
if redis.call('HGET', KEYS.controls, 'paused') then
  return Moved { needs_script = true }
end
local value = redis.call('RPOPLPUSH', KEYS.ready, KEYS.target)
add_room(room, value and KEYS.ready ~= KEYS.target and 1 or 0)
record_values('taken', { KEYS.ready ~= KEYS.target and value or nil })
trim_history()
return Moved { value = value, needs_script = room ~= nil or history ~= nil }
