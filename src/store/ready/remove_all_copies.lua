-- Removes every copy of ARGV.values from the ready list, by moving all other values to its tail.
-- Returns how many were removed. O(n). A repeat is harmless, but counts none of them again.

local named = {}
for i = ARG.values, #ARGV do
  named[ARGV[i]] = true
end

local length, room = redis.call('LLEN', KEYS.ready), read_room()
local left, removed = length, 0
-- A first write that removes nothing, so that a full Redis runs the rest.
redis.call('LTRIM', KEYS.ready, '0', '-1')
check_allowed(KEY.ready, 'RPUSH')
while left > 0 do
  local values = read_list(KEY.ready, 0, math.min(left, STEP_ITEMS), STEP_BYTES)
  local survivors = {}
  for _, value in ipairs(values) do
    if not named[value] then
      survivors[#survivors + 1] = value
    elseif history then
      record_values('cancelled', { value })
    end
  end
  if #survivors > 0 then
    redis.call('RPUSH', KEYS.ready, unpack(survivors))
  end
  redis.call('LTRIM', KEYS.ready, #values, '-1')
  left, removed = left - #values, removed + #values - #survivors
end
add_room(room, removed)
trim_history()
return removed
