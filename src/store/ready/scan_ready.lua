-- Reads one step of the ready list from its tail, where takes do not shift the positions.
-- KEYS: ready list. ARGV: how many values at the tail to pass over, then clues.
-- Returns how many values it read, and those that contain every clue. O(step). Changes nothing.

local top = redis.call('LLEN', KEYS[1]) - tonumber(ARGV[1])
local values = gather_backward(1, top, STEP_ITEMS)
local clues, found = { unpack(ARGV, 2) }, {}
for _, value in ipairs(values) do
  if contains_all(value, clues) then
    found[#found + 1] = value
  end
end
return { #values, found }
