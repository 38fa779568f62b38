-- Finds members in the order list of a Sort queue, for a bounded price, and takes them out.
-- Needs gather.lua, pending.lua and drop.lua.
--
-- Prices are in elements that Redis passes in C, some 20 ns each.

local BUDGET = 300000
-- For Lua to read one element, and how many of its bytes cost one more.
local READ_PRICE, BYTES_FOR_ONE = 20, 13
-- Where to look for a member, in turn: so many elements from the head, or if negative from the tail.
local REACHES = { 256, -2048, 8192, -BUDGET }

-- Once so many bytes have been read in vain, the search goes on without reading.
local MOST_BYTES_IN_VAIN = 2 * STEP_BYTES

local spent, bytes_in_vain = 0, 0

-- A large neighbour is no sign of disorder, so most of its size stays out of the price.
local function pay_for_reading(element)
  spent = spent + READ_PRICE + math.min(#element, 4096) / BYTES_FOR_ONE
  bytes_in_vain = bytes_in_vain + #element
end

-- What LPOS does, as far as the same price reaches, for a server or a user without that command.
local function read_for(member, reach, length)
  local limit, seen = spent + math.abs(reach), 0
  while seen < length and spent < limit and bytes_in_vain < MOST_BYTES_IN_VAIN do
    local most = math.min(16 + seen, STEP_ITEMS)
    local window = reach > 0 and gather_list(3, seen, most, STEP_BYTES)
      or gather_backward(3, length - seen, most)
    for i, element in ipairs(window) do
      if element == member then
        return reach > 0 and seen + i - 1 or length - seen - i
      end
      pay_for_reading(element)
    end
    seen = seen + #window
  end
end

local has_lpos = true

-- The member's position, if it is within one of the reaches.
local function search(member, length, may_go_far)
  -- A long search would mostly hold up the re-sort that makes it needless.
  local is_brief = not may_go_far and redis.call('EXISTS', KEYS[7]) == 1
  for turn = 1, #REACHES - (is_brief and 1 or 0) do
    local reach, position = REACHES[turn], nil
    if has_lpos then
      position = redis.pcall('LPOS', KEYS[3], member, 'RANK', reach > 0 and '1' or '-1', 'MAXLEN', math.abs(reach))
      has_lpos = type(position) ~= 'table'
    end
    if not has_lpos then
      position = read_for(member, reach, length)
    elseif position then
      spent = spent + (reach > 0 and position or length - position)
    else
      spent = spent + math.min(math.abs(reach), length)
    end
    if position then
      return position
    end
  end
end

-- Whether the list starts with `members`, in their order. It reads about `bytes` at most.
local function starts_with(members, bytes)
  if redis.call('LINDEX', KEYS[3], '0') ~= members[1] then
    return false
  end
  local head = gather_list(3, 0, #members, bytes)
  for i = 1, #head do
    if head[i] ~= members[i] then
      return false
    end
  end
  return #head == #members
end

-- Finds as many of the first of `members` as the budget allows. Returns their number, and a table of
-- their positions. A member that is out of reach, or not listed, ends the search; but with `may_go_far`
-- it gets the position 'far', for the price of a whole pass. Changes nothing.
local function find_first(members, may_go_far)
  local length, unfound, position_of = redis.call('LLEN', KEYS[3]), #members, {}
  for _, member in ipairs(members) do
    position_of[member] = false
  end

  -- What was sorted together, or offered with one delay, stands together.
  local function find_neighbours(from, size)
    local width, hits = math.min(16, math.ceil(4096 / (size + 1))), 1
    while hits > 0 and unfound > 0 and spent < BUDGET and bytes_in_vain < MOST_BYTES_IN_VAIN do
      local window = gather_list(3, from, math.min(width, unfound + 16), STEP_BYTES)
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
  spent = spent + drop_positions(3, positions)
  for _, member in ipairs(far) do
    redis.call('LREM', KEYS[3], '1', member)
  end
end

