-- Finds what has been appended to the order list since a re-sort's last step. Java tells nobody of
-- its offers, but it always appends them. Needs gather.lua and pending.lua.
--
-- A step remembers some elements near the tail, its anchors. The next one reads from the tail until it
-- meets any of them. If it takes a few old elements for new, that costs only time.

local DEEPEST_ANCHOR = 4096
local MOST_APPENDED, MOST_APPENDED_BYTES = 8000, 8 * STEP_BYTES

-- An entry's id and length tell it from the others, and a payload can be long to hash.
local function digest(element)
  return redis.sha1hex(#element .. string.sub(element, 1, 256))
end

-- Their digests, as one string. There are several, since the last elements may well be removed.
local function cast_anchors()
  local digests, depth = {}, 1
  while depth <= DEEPEST_ANCHOR do
    local element = redis.call('LINDEX', KEYS[3], -depth)
    digests[#digests + 1] = element and digest(element) or nil
    -- Large elements are costly to read, and few of them come and go between two steps.
    depth = depth * (element and #element > 4096 and 16 or 4)
  end
  return table.concat(digests, ' ')
end

-- The elements behind the last anchor, or nil if there are too many. Also says whether the last element
-- is still the same, so that the anchors can stay.
local function appended_since(anchors)
  local appended, bytes, top = {}, 0, redis.call('LLEN', KEYS[3])
  while top > 0 do
    if #appended >= MOST_APPENDED or bytes >= MOST_APPENDED_BYTES then
      return nil
    end
    local window = gather_backward(3, top, math.min(1 + 3 * #appended, STEP_ITEMS))
    for _, element in ipairs(window) do
      local is_anchor = string.find(anchors, digest(element), 1, true)
      -- A keyed entry can leave and come back with the same bytes, and then marks nothing.
      if is_anchor and redis.call('ZSCORE', KEYS[7], element) ~= NOTED then
        return appended, #appended == 0 and is_anchor == 1
      end
      appended[#appended + 1], bytes = element, bytes + #element
    end
    top = top - #window
  end
  return appended
end

