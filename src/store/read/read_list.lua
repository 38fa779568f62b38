-- Reads ARGV.most elements of KEYS.list from the position ARGV.from on. It ends early at large elements,
-- but not before it has ARGV.fewest. O(step). Changes nothing.

local from, fewest, most = tonumber(ARGV.from), tonumber(ARGV.fewest), tonumber(ARGV.most)
local elements, more = read_list(KEY.list, from, most, STEP_BYTES)
while more and #elements < fewest do
  local element = redis.call('LINDEX', KEYS.list, from + #elements)
  elements[#elements + 1], more = element or nil, element
end
return ListPart { elements = elements, has_more = more and 1 }
