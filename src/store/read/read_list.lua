-- Reads a part of a list, which ends early at large elements.
-- KEYS: the list. ARGV: the first position, the fewest elements to read if there are so many, the most.
-- Returns the elements, and 1 if more may follow. O(step). Changes nothing.

local from, fewest, most = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local elements, more = gather_list(1, from, most, STEP_BYTES)
while more and #elements < fewest do
  local element = redis.call('LINDEX', KEYS[1], from + #elements)
  elements[#elements + 1], more = element or nil, element
end
return { elements, more and 1 or 0 }
