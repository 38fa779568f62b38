-- Measures how far the order list is from deadline order: the mean distance between an element's position
-- and its rank in the pending set, on 32 evenly spaced elements. O(log^2 n). Changes nothing.

local length = keeps_order() and redis.call('LLEN', KEYS.order) or 0
local probes, total = math.min(32, length), 0
for probe = 1, probes do
  local position = math.floor(length * (probe - 0.5) / probes)
  local member = redis.call('LINDEX', KEYS.order, position)
  local score = redis.call('ZSCORE', KEYS.pending, member)
  if score then
    total = total + math.abs(find_rank(KEY.pending, score, member) - position)
  end
end
return Disorder { mean_distance = math.ceil(total / math.max(probes, 1)), length = length }
