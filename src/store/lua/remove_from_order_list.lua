-- Takes members out of the order list, and leaves the rest in order.
-- Needs need.lua, pending.lua and drop.lua.
--
-- LREM passes an element some twenty times faster than Lua reads one, but has to start again for
-- each member. So many members are looked for together, in windows from both ends, and overwritten
-- with a marker that one LREM an end then drops. Only a last few get an LREM each.

-- Up to this length, an LREM costs less than reading even one element, which may be a large one.
local SHORT_LIST = 64

-- To be called before the script's first real write.
local function need_unlist()
  need(2, 'ZSCORE')
  need(3, 'LRANGE', 'LINDEX', 'LSET', 'LREM', 'LTRIM')
end

-- The list is in offer order, so a member is likely near the head only if the head's deadline is
-- much closer to its own than the tail's is.
local function nearer_head(deadline)
  local function gap(position)
    local member = redis.call('LINDEX', KEYS[3], position)
    local score = redis.call('ZSCORE', KEYS[2], member or '')
    return score and math.abs(tonumber(score) - deadline) or 0
  end
  return gap('0') * 4 < gap('-1')
end

-- Whether the list very likely starts with just these members, so that no large stranger is among them.
-- Equal deadlines can stand in another order there.
local function are_first(members)
  local last = redis.call('LINDEX', KEYS[3], #members - 1)
  for i = #members, math.max(1, #members - 7), -1 do
    if members[i] == last then
      return true
    end
  end
  return false
end

-- `members` are distinct, and some may be missing from the list. `deadline` is typical of them.
-- Returns how many elements were read in vain: the price of a pass, which a larger batch would share.
local function unlist(members, deadline)
  local length, left, wanted = redis.call('LLEN', KEYS[3]), #members, {}
  for i = 1, left do
    wanted[members[i]] = true
  end
  if left == 0 then
    return 0
  end
  if left == 1 and length <= SHORT_LIST then
    redis.call('LREM', KEYS[3], '1', members[1])
    return 0
  end
  -- Microseconds for Lua to read one element, and for LREM to pass one.
  local size = #members[1]
  local read_cost, pass_cost = 0.3 + size * 0.0015, 0.02 + math.min(size, 8192) * 0.00001

  local low, high, prefix, head_marks, tail_marks = 0, length, 0, 0, 0
  local width, at_head, surplus_cost = 1, true, 0
  local is_in_order = left > SHORT_LIST and are_first(members)
  while left > 0 and low < high do
    local in_prefix = prefix == low
    -- Other elements may be far larger than the members, which shows only once one is read.
    local reading_cost = math.max((high - low) * read_cost, surplus_cost)
    if not in_prefix and left * pass_cost * length / 2 < reading_cost then
      break
    end
    at_head = in_prefix or not at_head
    local count = math.min(width, high - low, in_prefix and left or width)
    local from = at_head and low or high - count
    local window = redis.call('LRANGE', KEYS[3], from, from + count - 1)
    local marks, bytes = 0, 0
    for i = 1, count do
      local member = window[i]
      bytes = bytes + #member
      if wanted[member] then
        wanted[member], left = nil, left - 1
        if from + i - 1 == prefix then
          prefix = prefix + 1
        else
          redis.call('LSET', KEYS[3], from + i - 1, GONE)
          marks = marks + 1
        end
      end
    end
    if at_head then
      low, head_marks = low + count, head_marks + marks
    else
      high, tail_marks = high - count, tail_marks + marks
    end
    local fitting = math.floor(1048576 * count / (bytes + 1))
    -- The next elements may be large, so a window grows only with the pass, of whose cost it is a part.
    local widest = math.min(1000, math.max(8, math.floor((low + length - high) / 512)))
    widest = is_in_order and prefix == low and 1000 or widest
    width = math.max(1, math.min(width * (in_prefix and 4 or 2), widest, fitting))
    surplus_cost = math.max(0, surplus_cost + (bytes - count * size) * 0.0015)
  end

  drop_marked(3, prefix, head_marks, tail_marks)
  local wasted = low + length - high - (#members - left)
  if left > 0 and low < high then
    local from_head = head_marks + prefix > tail_marks
    if #members - left < 8 and length > SHORT_LIST then
      from_head = nearer_head(deadline)
    end
    for member in pairs(wanted) do
      redis.call('LREM', KEYS[3], from_head and '1' or '-1', member)
    end
  end
  return wasted
end

