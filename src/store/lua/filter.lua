-- Keeps or removes every copy of some values in the ready list, by moving survivors to its tail.
-- KEYS: ready list. ARGV: 'keep' | 'remove', then the values.
-- Returns how many were removed. O(n). A repeat is harmless, but counts none of them again.

local keep, named = ARGV[1] == 'keep', {}
for i = 2, #ARGV do
  named[ARGV[i]] = true
end

local length = redis.call('LLEN', KEYS[1])
local left, removed = length, 0
-- Removes nothing: see transfer.lua.
redis.call('LTRIM', KEYS[1], '0', '-1')
need(1, 'RPUSH')
while left > 0 do
  local values = gather_list(1, 0, math.min(left, STEP_ITEMS), STEP_BYTES)
  local survivors = {}
  for _, value in ipairs(values) do
    if (named[value] or false) == keep then
      survivors[#survivors + 1] = value
    end
  end
  if #survivors > 0 then
    redis.call('RPUSH', KEYS[1], unpack(survivors))
  end
  redis.call('LTRIM', KEYS[1], #values, '-1')
  left, removed = left - #values, removed + #values - #survivors
end
return removed
