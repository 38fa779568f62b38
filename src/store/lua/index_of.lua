-- Finds the first copy of a value in the ready list.
-- KEYS: ready list. ARGV: value. Returns its position, or nil. O(position). Changes nothing.

local from, more, values = 0, true, nil
while more do
  values, more = gather(STEP_ITEMS, STEP_BYTES, function(offset, count)
    return redis.call('LRANGE', KEYS[1], from + offset, from + offset + count - 1)
  end)
  for i = 1, #values do
    if values[i] == ARGV[1] then
      return from + i - 1
    end
  end
  from = from + #values
end
return nil
