-- Takes some values out of a held list: to forget them, or to put them back on the ready list.
-- KEYS: those of held.lua, those of room.lua.
-- ARGV: those of held.lua, 'clear' | 'return', then their positions, in rising order.
-- Returns how many were still there. O(1) a value. A repeat is harmless, but counts none of them again.

local values, remove, has_given_room = held_at({ unpack(ARGV, 5) })
if #values == 0 then
  return 0
end
local room = read_room()
begin_writing()
if ARGV[4] == 'return' then
  push_back(values)
  add_room(room, has_given_room and -#values or 0)
end
remove()
return #values
