-- Finds the first copy of a value in the ready list.
-- KEYS: ready list. ARGV: value. Returns its position, or nil. O(position). Changes nothing.

local from, more, values = 0, true, nil
while more do
  values, more = gather_list(1, from, STEP_ITEMS, STEP_BYTES)
  for i = 1, #values do
    if values[i] == ARGV[1] then
      return from + i - 1
    end
  end
  from = from + #values
end
return nil
