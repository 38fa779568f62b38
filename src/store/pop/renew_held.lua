-- Starts the lease of a held list again, unless the list has been closed.
-- KEYS: those of held.lua. ARGV: those of held.lua, the lease in ms.
-- Returns 1, or 0 if it is closed. O(log n). Safe to repeat.

if not held_length() then
  return 0
end
begin_writing()
lease_list(ARGV[4])
return 1
