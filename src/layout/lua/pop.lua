-- Pops one step of values from an end of the ready list.
-- KEYS: ready list. ARGV: 'front' | 'back', most values.
-- Returns the values, nearest that end first, and 1 if the list has more. O(1) a value.
-- Never repeat it blindly: its reply holds the only copy.

local length = redis.call('LLEN', KEYS[1])
local values = gather(math.min(tonumber(ARGV[2]), length, STEP_ITEMS), STEP_BYTES, function(offset, count)
  if ARGV[1] == 'front' then
    return redis.call('LRANGE', KEYS[1], offset, offset + count - 1)
  end
  local part, reversed = redis.call('LRANGE', KEYS[1], -offset - count, -offset - 1), {}
  for i = 1, count do
    reversed[i] = part[count + 1 - i]
  end
  return reversed
end)

if #values > 0 and ARGV[1] == 'front' then
  redis.call('LTRIM', KEYS[1], #values, '-1')
elseif #values > 0 then
  redis.call('LTRIM', KEYS[1], '0', -#values - 1)
end
return { values, length > #values and 1 or 0 }
