-- Pops one step of values from an end of the ready list.
-- KEYS: ready list and, for a bounded queue, its room. ARGV: 'front' | 'back', most values.
-- Returns the values, nearest that end first, and 1 if the list has more. O(1) a value.
-- Never repeat it blindly: its reply holds the only copy.

local length, room = redis.call('LLEN', KEYS[1]), read_room()
local most, values = math.min(tonumber(ARGV[2]), length, STEP_ITEMS), nil
if ARGV[1] == 'front' then
  values = gather_list(1, 0, most, STEP_BYTES)
else
  values = gather_backward(1, length, most)
end

if #values > 0 and ARGV[1] == 'front' then
  redis.call('LTRIM', KEYS[1], #values, '-1')
elseif #values > 0 then
  redis.call('LTRIM', KEYS[1], '0', -#values - 1)
end
add_room(room, #values)
return { values, length > #values and 1 or 0 }
