-- Removes one copy for each of ARGV.payloads from the ARGV.length values at the position ARGV.from of the
-- ready list. Returns, for each payload, 1 if a copy was removed and 0 if that stretch had none left.
-- O(step), and two LREMs. Never repeat it: it could remove further copies.

local from, room = tonumber(ARGV.from), read_room()
local top, places = math.min(from + ARGV.length, redis.call('LLEN', KEYS.ready)), {}
for offset, value in ipairs((read_backward(KEY.ready, top, top - from))) do
  places[value] = places[value] or {}
  table.insert(places[value], top - offset)
end

local positions, outcomes, removed = {}, {}, {}
for i = ARG.payloads, #ARGV do
  local position = table.remove(places[ARGV[i]] or {})
  positions[#positions + 1], outcomes[#outcomes + 1] = position, position and 1 or 0
  removed[#removed + 1] = position and ARGV[i]
end
if #positions > 0 then
  check_allowed(KEY.ready, 'LSET', 'LREM')
  -- A first write that removes nothing, so that a full Redis runs the rest.
  redis.call('LTRIM', KEYS.ready, '0', '-1')
  remove_positions(KEY.ready, positions)
  add_room(room, #positions)
  record_values('cancelled', removed)
  trim_history()
end
return outcomes
