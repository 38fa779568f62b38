-- Finds what has been appended to the order list since a re-sort's last step. Java tells nobody of its
-- offers, but it always appends them. Needs read_batch.lua and pending.lua.
--
-- Each step remembers a few elements near the tail, its anchors. The next step reads from the tail until
-- it meets one of them, and takes all that it has read before for new. Taking an old element for new only
-- costs time.

-- How far from the tail the last anchor is, and how much one step catches up with at most.
local DEEPEST_ANCHOR = 4096
local MOST_APPENDED, MOST_APPENDED_BYTES = 8000, 8 * STEP_BYTES

-- Hashes only the start of an element: its id and length tell it from the others, and a payload can be long.
local function digest(element)
  return redis.sha1hex(#element .. string.sub(element, 1, 256))
end

-- Returns the digests of the elements 1, 4, 16 and so on from the tail, as one string. One anchor would
-- not do, since the newest entries are the likeliest to be cancelled.
local function choose_anchors()
  local digests, depth = {}, 1
  while depth <= DEEPEST_ANCHOR do
    local element = redis.call('LINDEX', KEYS.order, -depth)
    digests[#digests + 1] = element and digest(element) or nil
    -- Large elements are costly to read, and few of them come and go between two steps.
    depth = depth * (element and #element > 4096 and 16 or 4)
  end
  return table.concat(digests, ' ')
end

-- The elements between the tail and the nearest anchor, or nil if there are too many. Also says whether
-- the last element is still the same, so that the anchors can stay.
local function appended_since(anchors)
  local appended, bytes, top = {}, 0, redis.call('LLEN', KEYS.order)
  while top > 0 do
    if #appended >= MOST_APPENDED or bytes >= MOST_APPENDED_BYTES then
      return nil
    end
    local window = read_backward(KEY.order, top, math.min(1 + 3 * #appended, STEP_ITEMS))
    for _, element in ipairs(window) do
      local is_anchor = string.find(anchors, digest(element), 1, true)
      -- A keyed entry can be removed and offered again with the same bytes. It is then newer than its
      -- anchor, so the search goes on.
      if is_anchor and redis.call('ZSCORE', KEYS.resort_changes, element) ~= NOTED then
        return appended, #appended == 0 and is_anchor == 1
      end
      appended[#appended + 1], bytes = element, bytes + #element
    end
    top = top - #window
  end
  return appended
end
