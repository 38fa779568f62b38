-- Deletes chosen values from one stretch of the ready list, and gives their room back.
-- KEYS: ready list, those of room.lua.
-- ARGV: the position at which the stretch starts, its length, then a payload for each copy to delete.
-- Returns, for each payload, 1 if a copy was deleted and 0 if the stretch had none left.
-- O(step), and two LREMs. Never repeat it: it could delete further copies.

local from, room = tonumber(ARGV[1]), read_room()
local top, places = math.min(from + ARGV[2], redis.call('LLEN', KEYS[1])), {}
for offset, value in ipairs((gather_backward(1, top, top - from))) do
  places[value] = places[value] or {}
  table.insert(places[value], top - offset)
end

local positions, outcomes = {}, {}
for i = 3, #ARGV do
  local position = table.remove(places[ARGV[i]] or {})
  positions[#positions + 1], outcomes[i - 2] = position, position and 1 or 0
end
if #positions > 0 then
  need(1, 'LSET', 'LREM')
  -- Removes nothing: see transfer.lua.
  redis.call('LTRIM', KEYS[1], '0', '-1')
  drop_positions(1, positions)
  add_room(room, #positions)
end
return outcomes
