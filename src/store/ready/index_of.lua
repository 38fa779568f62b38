-- Finds the first copy of any of some values in the ready list.
-- KEYS: ready list. ARGV: the values. Returns its position, or nil. O(position). Changes nothing.

local is_wanted = {}
for _, value in ipairs(ARGV) do
  is_wanted[value] = true
end

local from, more, values = 0, true, nil
while more do
  values, more = gather_list(1, from, STEP_ITEMS, STEP_BYTES)
  for i = 1, #values do
    if is_wanted[values[i]] then
      return from + i - 1
    end
  end
  from = from + #values
end
return nil
