-- Takes the values at ARGV.positions, which rise, out of a held list. ARGV.verb is 'clear' to forget them,
-- or 'return' to put them back on the ready list.
-- Returns how many were still there. O(1) a value. A repeat is harmless, but counts none of them again.

local values, remove, has_given_room = held_at({ unpack(ARGV, ARG.positions) })
if #values == 0 then
  return 0
end
local room = read_room()
begin_writing()
if ARGV.verb == 'return' then
  push_back(values)
  add_room(room, has_given_room and -#values or 0)
  record_values('returned', has_given_room and values or {})
  trim_history()
end
remove()
return #values
