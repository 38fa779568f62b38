-- Takes members out of the order list, and leaves the rest in order. Needs preflight.lua and remove_positions.lua.
--
-- Redisson runs one LREM for each member. Each starts at the head again, so a large drain takes quadratic
-- time. If the positions are known, one pass removes all members. So `plan_removal` first looks where the
-- caller expects them, and then reads windows from both ends. Reading in Lua costs some twenty times more
-- for each element than LREM does, so the last few members get an LREM each.
--
-- Costs are estimates, in microseconds.

-- What the search of one script may cost. The pass that removes what it has found comes on top.
local SEARCH_BUDGET = 20000
-- Up to this length, an LREM costs less than reading even one element, which may be a large one.
local SHORT_LIST = 64
-- How far from a guess a member is looked for, and after how many wrong guesses in a row the rest are ignored.
local GUESS_REACH, WRONG_GUESSES = 128, 4
-- For Lua to read one byte.
local BYTE_COST = 0.0015

-- To be called before the script's first real write.
local function check_order_list_allowed()
  check_allowed(KEY.pending, 'ZSCORE')
  check_allowed(KEY.order, 'LRANGE', 'LINDEX', 'LSET', 'LREM', 'LTRIM')
end

-- For an element of `size` bytes: what it costs Lua to read it, LREM to pass it, and Redis to skip it on
-- the way to a position.
local function element_costs(size)
  local inline = math.min(size, 8192)
  return 0.3 + size * BYTE_COST, 0.02 + inline * 0.00001, (inline + 10) * 0.000001
end

-- How many members of `size` bytes one script can remove within the budget, if it has no guesses.
local function affordable_removals(size)
  local length, read_cost, pass_cost = redis.call('LLEN', KEYS.order), element_costs(size)
  return length * read_cost <= SEARCH_BUDGET and math.huge or math.max(1, SEARCH_BUDGET / (length * pass_cost))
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

-- Reads `count` elements at the position `from`, and notes the members among them in `search`. Returns
-- how many members it has found, and how many bytes it has read.
local function read_window(search, from, count)
  local first = from_nearer_end(from, search.length)
  local window = redis.call('LRANGE', KEYS.order, first, first + count - 1)
  local position_of, found, bytes = search.position_of, 0, 0
  for i = 1, #window do
    local element = window[i]
    bytes = bytes + #element
    if position_of[element] == false then
      position_of[element], found = from + i - 1, found + 1
    end
  end
  search.left = search.left - found
  -- Reading a member is the job itself, which the caller has bounded.
  search.cost = search.cost + (count - found) * (0.3 + bytes / count * BYTE_COST)
    + math.min(from, search.length - from) * search.skip_cost * (1 + found)
  return found, bytes
end

-- Reads around the position `guess` until `member` turns up, or is out of reach.
local function look_near(search, member, guess)
  local low, high, width, bytes = guess, guess, 1, 0
  -- Removals move an element toward the head, so that side comes first.
  local goes_down = false
  while not search.position_of[member] and high - low < 2 * GUESS_REACH and bytes < 262144 do
    goes_down = high >= search.length or (goes_down and low > 0)
    local count = math.min(width, goes_down and low or search.length - high)
    if count == 0 then
      return
    end
    local _, read = read_window(search, goes_down and low - count or high, count)
    low, high = goes_down and low - count or low, goes_down and high or high + count
    bytes, goes_down = bytes + read, not goes_down
    width = read > 4096 * count and 1 or math.min(4 * width, 16)
  end
end

-- Looks for each member near the position that `guess_at(i)` gives for it, if it gives one.
local function follow_guesses(search, members, guess_at)
  -- What has made the last guess wrong, such as a transfer, has mostly shifted the next member too.
  local shift, wrong = 0, 0
  for i, member in ipairs(members) do
    if search.cost >= search.budget or wrong == WRONG_GUESSES then
      return
    end
    local guess = not search.position_of[member] and guess_at(i)
    if guess then
      look_near(search, member, math.max(0, math.min(guess + shift, search.length - 1)))
      local position = search.position_of[member]
      shift, wrong = position and position - guess or 0, position and 0 or wrong + 1
    end
  end
end

-- Reads windows from both ends while that is cheaper than an LREM for each member that is left. Returns
-- how many members it has found in each half of the list, and whether it has read all of it.
local function read_from_ends(search, members)
  local length, size = search.length, #members[1]
  -- The positions from `low` up to `high` have not been read. `in_prefix` holds while the head has only members.
  local low, high, at_head, in_prefix, near_head, near_tail = 0, length, true, true, 0, 0
  local width, surplus_cost = 1, 0
  local is_in_order = search.left > SHORT_LIST and are_first(members)
  while search.left > 0 and low < high do
    -- Other elements may be far larger than the members; `surplus_cost` is what those have cost so far.
    local reading_cost = math.max((high - low) * search.read_cost, surplus_cost)
    local lrems_cost = search.left * search.pass_cost * length
    -- LREMs that the budget has no room for are no way out, unless the members do not seem to be near an end.
    local may_leave_rest = search.cost + lrems_cost <= search.budget or (near_head + near_tail == 0 and search.cost > 1000)
    local prefers_lrems = lrems_cost / 2 < reading_cost and (may_leave_rest or search.left == 1)
    if not in_prefix and (prefers_lrems or search.cost >= search.budget) then
      break
    end
    at_head = in_prefix or not at_head
    local count = math.min(width, high - low, in_prefix and search.left or width)
    local found, bytes = read_window(search, at_head and low or high - count, count)
    if at_head then
      low, near_head, in_prefix = low + count, near_head + found, in_prefix and found == count
    else
      high, near_tail = high - count, near_tail + found
    end
    local fitting = math.floor(1048576 * count / (bytes + 1))
    -- The next elements may be large, so a window stays a small part of what has been read already.
    local widest = math.min(1000, math.max(8, math.floor((low + length - high) / 512)))
    widest = is_in_order and in_prefix and 1000 or widest
    width = math.max(1, math.min(width * (in_prefix and 4 or 2), widest, fitting))
    surplus_cost = math.max(0, surplus_cost + (bytes - count * size) * BYTE_COST)
  end
  return near_head, near_tail, low >= high
end

-- Finds `members`, which are distinct and of which some may be missing from the list. Changes nothing.
-- `terms.deadline` is that of any member. `terms.is_bounded` keeps the search within the budget.
-- `terms.guesses[i]` may be the position at which the client expects member i. For the others,
-- `terms.own_guess(i)` may give a position that is worth a look.
--
-- Returns a plan for `remove_as_planned`. Its `count` is how many of the first members it covers, and at
-- least one. Its `cost` is that of the search. Its `whole_reading` is 0 unless guesses would have helped, and is
-- then the cost of reading the list.
local function plan_removal(members, terms)
  local length, guesses = redis.call('LLEN', KEYS.order), terms.guesses or {}
  local plan = { count = #members, positions = {}, from_head = {}, from_tail = {}, cost = 0, whole_reading = 0 }
  if #members == 0 or (#members == 1 and length <= SHORT_LIST) then
    plan.from_head = members
    return plan
  end
  local search = { length = length, left = #members, position_of = {}, cost = 0 }
  search.budget = terms.is_bounded and SEARCH_BUDGET or math.huge
  search.read_cost, search.pass_cost, search.skip_cost = element_costs(#members[1])
  for i = 1, #members do
    search.position_of[members[i]] = false
  end

  if length > SHORT_LIST and (terms.own_guess or next(guesses)) then
    follow_guesses(search, members, function(i)
      return guesses[i] or (terms.own_guess and terms.own_guess(i))
    end)
  end
  local near_head, near_tail, has_read_all = read_from_ends(search, members)
  local is_wasteful = search.cost > 2 * #members * search.read_cost

  -- Start each LREM at the end where most were found or, with too few finds to tell, by the deadline.
  local from_head = near_head > near_tail
  if search.left > 0 and near_head + near_tail < 8 then
    from_head = length <= SHORT_LIST or nearer_head(terms.deadline)
  end
  for i, member in ipairs(members) do
    local position = search.position_of[member]
    if position then
      plan.positions[#plan.positions + 1] = position
    elseif not has_read_all then
      search.cost = search.cost + length * search.pass_cost
      if search.cost > search.budget and i > 1 then
        plan.count = i - 1
        break
      end
      local is_near_head = guesses[i] and guesses[i] < length / 2 or (not guesses[i] and from_head)
      table.insert(is_near_head and plan.from_head or plan.from_tail, member)
    end
  end
  plan.cost = math.ceil(search.cost)
  if is_wasteful or plan.count < #members then
    plan.whole_reading = math.ceil(length * search.read_cost)
  end
  return plan
end

local function remove_as_planned(plan)
  if #plan.positions > 0 then
    remove_positions(KEY.order, plan.positions)
  end
  for _, member in ipairs(plan.from_head) do
    redis.call('LREM', KEYS.order, '1', member)
  end
  for _, member in ipairs(plan.from_tail) do
    redis.call('LREM', KEYS.order, '-1', member)
  end
end

-- Removes all of `members`, whatever that costs. `deadline` is that of any of them.
local function remove_from_order_list(members, deadline)
  remove_as_planned(plan_removal(members, { deadline = deadline }))
end
