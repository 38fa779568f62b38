-- Looks through one step of the order list for a value, in offer order as Java does.
-- ARGV.from is the position to go on from, and ARGV.last_read the member that stood just before it.
-- ARGV.filter starts the arguments of a `ValueFilter`.
-- The verdict is 'more', 'end', or 'unsure' if only the pending set can tell. 'more' is 'more, but unsure'
-- while the list and the pending set differ in length: a rebuild may then add the value behind the search.
-- O(step). Changes nothing.

local UNSURE = SearchStep { verdict = 'unsure', next = 0 }
if not keeps_order() or sorts() then
  return UNSURE
end

local from, last_read = tonumber(ARGV.from), ARGV.last_read
if from > 0 and redis.call('LINDEX', KEYS.order, from - 1) ~= last_read then
  -- Removals have moved that member toward the head, or have taken it.
  local top, shifted = math.min(from, redis.call('LLEN', KEYS.order)), nil
  read_batch(math.min(top, STEP_ITEMS), STEP_BYTES, function(offset, count)
    local low = top - offset - count
    local part = redis.call('LRANGE', KEYS.order, low, low + count - 1)
    for i = 1, #part do
      if part[i] == last_read then
        shifted = low + i
        return {}
      end
    end
    return part
  end, top)
  if not shifted then
    return UNSURE
  end
  from = shifted
end

local members, more = read_list(KEY.order, from, 2 * STEP_ITEMS, STEP_BYTES)
local passes, rows = entry_filter(ARG.filter), {}
for _, member in ipairs(members) do
  local score = passes(member) and redis.call('ZSCORE', KEYS.pending, member)
  if score then
    rows[#rows + 1] = member
    rows[#rows + 1] = score
  end
end
local in_step = redis.call('LLEN', KEYS.order) == redis.call('ZCARD', KEYS.pending)
if more then
  local verdict = in_step and 'more' or 'more, but unsure'
  return SearchStep { verdict = verdict, next = from + #members, last_read = members[#members], rows = rows }
end
return SearchStep { verdict = in_step and 'end' or 'unsure', next = 0, rows = rows }
