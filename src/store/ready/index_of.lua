-- Finds the first copy of any of ARGV.values in the ready list.
-- Returns its position, or nil. O(position). Changes nothing.

local is_wanted = {}
for i = ARG.values, #ARGV do
  is_wanted[ARGV[i]] = true
end

local from, more, values = 0, true, nil
while more do
  values, more = read_list(KEY.ready, from, STEP_ITEMS, STEP_BYTES)
  for i = 1, #values do
    if is_wanted[values[i]] then
      return from + i - 1
    end
  end
  from = from + #values
end
return nil
