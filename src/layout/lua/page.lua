-- Reads one step of a list.
-- KEYS: list. ARGV: first position, most values. Returns the values. O(step). Changes nothing.

local from = tonumber(ARGV[1])
local values = gather(math.min(tonumber(ARGV[2]), STEP_ITEMS), STEP_BYTES, function(offset, count)
  return redis.call('LRANGE', KEYS[1], from + offset, from + offset + count - 1)
end)
return values
