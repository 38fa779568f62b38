-- Returns popped values to the ready list. ARGV.side is the end that they came from: 'front' | 'back'.
-- Needs history.lua, held_list.lua and room.lua.

-- The first of `values` ends up nearest the end.
local function push_back(values)
  local last_first = {}
  for i = #values, 1, -1 do
    last_first[#last_first + 1] = values[i]
  end
  if #values > 0 and ARGV.side == 'front' then
    redis.call('LPUSH', KEYS.ready, unpack(last_first))
  elseif #values > 0 then
    redis.call('RPUSH', KEYS.ready, unpack(last_first))
  end
end

-- Empties the held list into the ready list, and counts the values.
local function return_all(room)
  local elements, values = redis.call('LRANGE', KEYS.held, '0', '-1'), {}
  for _, element in ipairs(elements) do
    values[#values + 1] = is_value(element) and element or nil
  end
  push_back(values)
  redis.call('LTRIM', KEYS.held, '1', '0')
  -- Only a script counts a pop, in the room and in the history.
  if #values < #elements then
    add_room(room, -#values)
    record_values('returned', values)
  end
  return #values
end
