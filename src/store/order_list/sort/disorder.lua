-- Measures, on a sample, how far the order list is from deadline order.
-- KEYS: those of pending.lua.
-- Returns the mean distance of an element from its rank by deadline, and the list's length.
-- O(log^2 n), and 32 reads by position. Changes nothing.

local length = keeps_order() and redis.call('LLEN', KEYS[3]) or 0
local probes, total = math.min(32, length), 0
for probe = 1, probes do
  local position = math.floor(length * (probe - 0.5) / probes)
  local member = redis.call('LINDEX', KEYS[3], position)
  local score = redis.call('ZSCORE', KEYS[2], member)
  if score then
    total = total + math.abs(seek(2, score, member) - position)
  end
end
return { math.ceil(total / math.max(probes, 1)), length }
