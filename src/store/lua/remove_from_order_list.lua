-- Takes members out of the order list without knowing their positions, and leaves the rest in order.
-- Needs preflight.lua and remove_positions.lua.
--
-- Redisson runs one LREM for each member. Each starts at the head again, so a large drain takes quadratic
-- time. Reading the list in Lua finds all members in one pass, but costs some twenty times more for each
-- element than LREM does. So this reads windows from both ends while many members are left to find, and
-- gives the last few an LREM each.

-- Up to this length, an LREM costs less than reading even one element, which may be a large one.
local SHORT_LIST = 64

-- To be called before the script's first real write.
local function check_order_list_allowed()
  check_allowed(KEY.pending, 'ZSCORE')
  check_allowed(KEY.order, 'LRANGE', 'LINDEX', 'LSET', 'LREM', 'LTRIM')
end

-- Guesses whether a member with this deadline stands near the head. The list is in offer order, so that
-- is likely only if the head's deadline is much closer to it than the tail's is.
local function nearer_head(deadline)
  local function gap(position)
    local member = redis.call('LINDEX', KEYS.order, position)
    local score = redis.call('ZSCORE', KEYS.pending, member or '')
    return score and math.abs(tonumber(score) - deadline) or 0
  end
  return gap('0') * 4 < gap('-1')
end

-- Guesses whether the list starts with just these members, as when all offers have one delay. Wide
-- windows are then safe, since they hold no other entry, which might be large. It accepts any of the last
-- few members at the last place, because equal deadlines can stand in another order there.
local function are_first(members)
  local last = redis.call('LINDEX', KEYS.order, #members - 1)
  for i = #members, math.max(1, #members - 7), -1 do
    if members[i] == last then
      return true
    end
  end
  return false
end

-- Removes `members`, which are distinct and of which some may be missing from the list. `deadline` is
-- that of any of them. Returns how many other elements it read. If those are many, the caller does
-- better with larger batches, which share one pass.
local function remove_from_order_list(members, deadline)
  local length, left, wanted = redis.call('LLEN', KEYS.order), #members, {}
  for i = 1, left do
    wanted[members[i]] = true
  end
  if left == 0 then
    return 0
  end
  if left == 1 and length <= SHORT_LIST then
    redis.call('LREM', KEYS.order, '1', members[1])
    return 0
  end
  -- Microseconds for Lua to read one element, and for LREM to pass one.
  local size = #members[1]
  local read_cost, pass_cost = 0.3 + size * 0.0015, 0.02 + math.min(size, 8192) * 0.00001

  -- The positions from `low` up to `high` have not been read. The first `prefix` elements are all
  -- members, and are trimmed instead of marked.
  local low, high, prefix, head_marks, tail_marks = 0, length, 0, 0, 0
  local width, at_head, surplus_cost = 1, true, 0
  local is_in_order = left > SHORT_LIST and are_first(members)
  while left > 0 and low < high do
    local in_prefix = prefix == low
    -- Stop reading once an LREM for each member that is left costs less. Other elements may be far
    -- larger than the members; `surplus_cost` is what those have cost so far.
    local reading_cost = math.max((high - low) * read_cost, surplus_cost)
    if not in_prefix and left * pass_cost * length / 2 < reading_cost then
      break
    end
    at_head = in_prefix or not at_head
    local count = math.min(width, high - low, in_prefix and left or width)
    local from = at_head and low or high - count
    local window = redis.call('LRANGE', KEYS.order, from, from + count - 1)
    local marks, bytes = 0, 0
    for i = 1, count do
      local member = window[i]
      bytes = bytes + #member
      if wanted[member] then
        wanted[member], left = nil, left - 1
        if from + i - 1 == prefix then
          prefix = prefix + 1
        else
          redis.call('LSET', KEYS.order, from + i - 1, TO_REMOVE)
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
    -- The next elements may be large, so a window stays a small part of what has been read already.
    local widest = math.min(1000, math.max(8, math.floor((low + length - high) / 512)))
    widest = is_in_order and prefix == low and 1000 or widest
    width = math.max(1, math.min(width * (in_prefix and 4 or 2), widest, fitting))
    surplus_cost = math.max(0, surplus_cost + (bytes - count * size) * 0.0015)
  end

  remove_marked(KEY.order, prefix, head_marks, tail_marks)
  local wasted = low + length - high - (#members - left)
  if left > 0 and low < high then
    -- Start each LREM at the end where most were found or, with too few finds to tell, by the deadline.
    local from_head = head_marks + prefix > tail_marks
    if #members - left < 8 and length > SHORT_LIST then
      from_head = nearer_head(deadline)
    end
    for member in pairs(wanted) do
      redis.call('LREM', KEYS.order, from_head and '1' or '-1', member)
    end
  end
  return wasted
end
