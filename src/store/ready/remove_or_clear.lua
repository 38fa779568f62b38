-- Deletes ready values, and gives their room back.
-- KEYS: ready list, those of room.lua. ARGV: a payload to remove once, or nothing to remove all values.
-- Returns how many were removed. O(n). Never repeat it: it could remove a value that came in between.

local room, removed = read_room(), redis.call('LLEN', KEYS[1])
if ARGV[1] then
  removed = redis.call('LREM', KEYS[1], '1', ARGV[1])
else
  redis.call('UNLINK', KEYS[1])
end
add_room(room, removed)
return removed
