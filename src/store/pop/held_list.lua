-- A held list has the values of one pop, from when they leave the ready list until their callers have them.
-- KEYS: 1 ready list, 2 held list, 3 the held lists' ids by the end of their leases, 4 a scratch key for
-- reading the clock. ARGV: 1 the client's clock, 2 the list's id, 3 the ready list's end: 'front' | 'back'.
-- Needs need.lua, clock.lua and room.lua.
--
-- A script ends the list with MARK and the number of values in it, and has given their room back. MARK
-- alone stands where a value has left. A list without that ending has one value, which a BLMOVE has
-- moved, and which still takes up room. A string in the list's place closes it: a pop that arrives late,
-- from a socket that was given up, then fails and takes nothing.

local MARK = redis.sha1hex(KEYS[2])

local function is_value(element)
  return string.sub(element, 1, #MARK) ~= MARK
end

-- Nil if the list is closed.
local function held_length()
  local length = redis.pcall('LLEN', KEYS[2])
  if type(length) ~= 'table' then
    return length
  elseif redis.call('TYPE', KEYS[2]).ok ~= 'string' then
    return redis.call('LLEN', KEYS[2])
  end
end

-- Removes nothing. As the first write it lets a full Redis run the rest, and shows that LTRIM is allowed.
local function begin_writing()
  redis.call('LTRIM', KEYS[1], '0', '-1')
end

local function lease_list(millis)
  local lease_end = redis_now(4, tonumber(ARGV[1])) + millis
  redis.call('ZADD', KEYS[3], string.format('%.0f', lease_end), ARGV[2])
end

-- The first of `values` ends up nearest the end.
local function push_back(values)
  local last_first = {}
  for i = #values, 1, -1 do
    last_first[#last_first + 1] = values[i]
  end
  if #values > 0 and ARGV[3] == 'front' then
    redis.call('LPUSH', KEYS[1], unpack(last_first))
  elseif #values > 0 then
    redis.call('RPUSH', KEYS[1], unpack(last_first))
  end
end

-- Empties the held list into the ready list, and counts the values.
local function return_all(room)
  local elements, values = redis.call('LRANGE', KEYS[2], '0', '-1'), {}
  for _, element in ipairs(elements) do
    values[#values + 1] = is_value(element) and element or nil
  end
  push_back(values)
  redis.call('LTRIM', KEYS[2], '1', '0')
  add_room(room, #values < #elements and -#values or 0)
  return #values
end

-- Reads the values that are still at these positions of the held list. Also gives a function that
-- removes them, and whether their room has been given back.
local function held_at(positions)
  local elements = held_length() and redis.call('LRANGE', KEYS[2], positions[1], positions[#positions]) or {}
  local values, found = {}, {}
  for _, position in ipairs(positions) do
    local element = elements[position - positions[1] + 1]
    if element and is_value(element) then
      values[#values + 1], found[#found + 1] = element, position
    end
  end
  local ending = #values > 0 and redis.call('LINDEX', KEYS[2], '-1') or ''
  local count = not is_value(ending) and tonumber(string.sub(ending, #MARK + 1))
  local left = (count or 1) - #values
  local function remove()
    if #values > 0 and left <= 0 then
      redis.call('LTRIM', KEYS[2], '1', '0')
    elseif #values > 0 then
      redis.call('LSET', KEYS[2], '-1', MARK .. left)
      for _, position in ipairs(found) do
        redis.call('LSET', KEYS[2], position, MARK)
      end
    end
  end
  if #values > 0 and left > 0 then
    need(2, 'LSET')
  end
  return values, remove, count and true or false
end

