-- Finds members in the order list of a Sort queue and takes them out, without holding Redis for long.
-- Needs read_batch.lua and remove_positions.lua.
--
-- In such a list a member mostly stands near the head, where sorting has put it, or near the tail, where it
-- was offered. So the search tries both ends, and adds up what each try costs. Once the budget is spent it
-- gives up, and the caller goes on in a later script. Costs are counted in elements that Redis passes in C,
-- which takes some 20 ns each.

local BUDGET = 300000
-- Reading one element in Lua costs READ_PRICE, and one more for every BYTES_FOR_ONE of its bytes.
local READ_PRICE, BYTES_FOR_ONE = 20, 13
-- Where to look for a member, in turn: so many elements from the head, or if negative from the tail.
local DISTANCES = { 256, -2048, 8192, -BUDGET }

-- Once the elements that were read and not wanted have this many bytes, only LPOS is used.
local MOST_BYTES_IN_VAIN = 2 * STEP_BYTES

local spent, bytes_in_vain = 0, 0

-- Adds the cost of reading an element that was not wanted. The sorter takes a high cost for disorder,
-- which a large element is no sign of, so only its first 4,096 bytes count.
local function pay_for_reading(element)
  spent = spent + READ_PRICE + math.min(#element, 4096) / BYTES_FOR_ONE
  bytes_in_vain = bytes_in_vain + #element
end

-- Stands in for LPOS where the server or the user lacks it. It reads from one end until that has cost as
-- much as passing `distance` elements would, and returns the member's position or nil.
local function read_for(member, distance, length)
  local limit, seen = spent + math.abs(distance), 0
  while seen < length and spent < limit and bytes_in_vain < MOST_BYTES_IN_VAIN do
    local most = math.min(16 + seen, STEP_ITEMS)
    local window = distance > 0 and read_list(KEY.order, seen, most, STEP_BYTES)
      or read_backward(KEY.order, length - seen, most)
    for i, element in ipairs(window) do
      if element == member then
        return distance > 0 and seen + i - 1 or length - seen - i
      end
      pay_for_reading(element)
    end
    seen = seen + #window
  end
end

local has_lpos = true

-- The member's position, if it is within one of the DISTANCES from an end.
local function search(member, length, may_go_far)
  -- During a re-sort the longest try is left out. It would only delay the re-sort, which makes it needless.
  local is_brief = not may_go_far and redis.call('EXISTS', KEYS.resort_changes) == 1
  for turn = 1, #DISTANCES - (is_brief and 1 or 0) do
    local distance, position = DISTANCES[turn], nil
    if has_lpos then
      position = redis.pcall('LPOS', KEYS.order, member, 'RANK', distance > 0 and '1' or '-1', 'MAXLEN', math.abs(distance))
      has_lpos = type(position) ~= 'table'
    end
    if not has_lpos then
      position = read_for(member, distance, length)
    elseif position then
      spent = spent + (distance > 0 and position or length - position)
    else
      spent = spent + math.min(math.abs(distance), length)
    end
    if position then
      return position
    end
  end
end

-- Whether the list starts with `members`, in their order. It reads about `bytes` at most.
local function starts_with(members, bytes)
  if redis.call('LINDEX', KEYS.order, '0') ~= members[1] then
    return false
  end
  local head = read_list(KEY.order, 0, #members, bytes)
  for i = 1, #head do
    if head[i] ~= members[i] then
      return false
    end
  end
  return #head == #members
end

-- Finds `members` in their order, until the budget is spent or one is not near an end. Returns how many
-- it has found, and a table from member to position. With `may_go_far`, a member that is not near an end
-- counts as found, at the position 'far', and is charged a pass over the whole list. Changes nothing.
local function find_first(members, may_go_far)
  local length, unfound, position_of = redis.call('LLEN', KEYS.order), #members, {}
  for _, member in ipairs(members) do
    position_of[member] = false
  end

  -- Reads on from the position `from` while that turns up more members. Entries that were sorted
  -- together, or offered with one delay, stand together. `size` is that of the member before `from`.
  local function find_neighbours(from, size)
    local width, hits = math.min(16, math.ceil(4096 / (size + 1))), 1
    while hits > 0 and unfound > 0 and spent < BUDGET and bytes_in_vain < MOST_BYTES_IN_VAIN do
      local window = read_list(KEY.order, from, math.min(width, unfound + 16), STEP_BYTES)
      hits = 0
      for i = 1, #window do
        if position_of[window[i]] == false then
          position_of[window[i]], hits = from + i - 1, hits + 1
        else
          pay_for_reading(window[i])
        end
      end
      from, unfound, width = from + #window, unfound - hits, math.min(8 * width, STEP_ITEMS)
    end
  end

  for i, member in ipairs(members) do
    if not position_of[member] then
      if spent >= BUDGET then
        return i - 1, position_of
      end
      local position = search(member, length, may_go_far)
      if not (position or may_go_far) then
        return i - 1, position_of
      end
      position_of[member], unfound = position or 'far', unfound - 1
      if position then
        find_neighbours(position + 1, #member)
      else
        spent = spent + length
      end
    end
  end
  return #members, position_of
end

-- Takes the first `count` of `members` out of the list, given what `find_first` has returned.
local function take_out(members, count, position_of)
  local positions, far = {}, {}
  for i = 1, count do
    local position = position_of[members[i]]
    if position == 'far' then
      far[#far + 1] = members[i]
    else
      positions[#positions + 1] = position
    end
  end
  spent = spent + remove_positions(KEY.order, positions)
  for _, member in ipairs(far) do
    redis.call('LREM', KEYS.order, '1', member)
  end
end
