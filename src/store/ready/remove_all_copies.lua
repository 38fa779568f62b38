-- Removes every copy of some values in the ready list, by moving survivors to its tail.
-- KEYS: ready list, those of room.lua. ARGV: the values.
-- Returns how many were removed. O(n). A repeat is harmless, but counts none of them again.

local named = {}
for i = 1, #ARGV do
  named[ARGV[i]] = true
end

local length, room = redis.call('LLEN', KEYS[1]), read_room()
local left, removed = length, 0
-- Removes nothing: see transfer.lua.
redis.call('LTRIM', KEYS[1], '0', '-1')
need(1, 'RPUSH')
while left > 0 do
  local values = gather_list(1, 0, math.min(left, STEP_ITEMS), STEP_BYTES)
  local survivors = {}
  for _, value in ipairs(values) do
    if not named[value] then
      survivors[#survivors + 1] = value
    end
  end
  if #survivors > 0 then
    redis.call('RPUSH', KEYS[1], unpack(survivors))
  end
  redis.call('LTRIM', KEYS[1], #values, '-1')
  left, removed = left - #values, removed + #values - #survivors
end
add_room(room, removed)
return removed
