-- Reads the pending set from the last deadline backward. It passes over ARGV.passed entries, and returns
-- the members and scores of the next ARGV.most, or of fewer if they are large. O(log n + step). Changes nothing.

local passed, rows = tonumber(ARGV.passed), {}
read_batch(math.min(tonumber(ARGV.most), STEP_ITEMS), STEP_BYTES, function(offset, count)
  local part = redis.call('ZREVRANGE', KEYS.pending, passed + offset, passed + offset + count - 1, 'WITHSCORES')
  local members = {}
  for i = 1, #part, 2 do
    rows[2 * offset + i], rows[2 * offset + i + 1], members[(i + 1) / 2] = part[i], part[i + 1], part[i]
  end
  return members
end)
return rows
