-- A held list, KEYS.held, has the values of one pop, from when they leave the ready list until their
-- callers have them. Needs preflight.lua.
--
-- A script ends the list with MARK and the number of values in it, and has given their room back. MARK
-- alone stands where a value has left. A list without that ending has one value, which a BLMOVE has
-- moved, and which still takes up room. A string in the list's place closes it: a pop that arrives late,
-- from a socket that was given up, then fails and takes nothing.

local MARK = redis.sha1hex(KEYS.held)

local function is_value(element)
  return string.sub(element, 1, #MARK) ~= MARK
end

-- Nil if the list is closed.
local function held_length()
  local length = redis.pcall('LLEN', KEYS.held)
  if type(length) ~= 'table' then
    return length
  elseif redis.call('TYPE', KEYS.held).ok ~= 'string' then
    return redis.call('LLEN', KEYS.held)
  end
end

-- Removes nothing. As the first write it lets a full Redis run the rest, and shows that LTRIM is allowed.
local function begin_writing()
  redis.call('LTRIM', KEYS.ready, '0', '-1')
end

-- Reads the values that are still at these positions of the held list. Also gives a function that
-- removes them, and whether their room has been given back.
local function held_at(positions)
  local elements = held_length() and redis.call('LRANGE', KEYS.held, positions[1], positions[#positions]) or {}
  local values, found = {}, {}
  for _, position in ipairs(positions) do
    local element = elements[position - positions[1] + 1]
    if element and is_value(element) then
      values[#values + 1], found[#found + 1] = element, position
    end
  end
  local ending = #values > 0 and redis.call('LINDEX', KEYS.held, '-1') or ''
  local count = not is_value(ending) and tonumber(string.sub(ending, #MARK + 1))
  local left = (count or 1) - #values
  local function remove()
    if #values > 0 and left <= 0 then
      redis.call('LTRIM', KEYS.held, '1', '0')
    elseif #values > 0 then
      redis.call('LSET', KEYS.held, '-1', MARK .. left)
      for _, position in ipairs(found) do
        redis.call('LSET', KEYS.held, position, MARK)
      end
    end
  end
  if #values > 0 and left > 0 then
    check_allowed(KEY.held, 'LSET')
  end
  return values, remove, count and true or false
end
