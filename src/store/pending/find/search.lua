-- Looks through one step of the order list for a value, in offer order as Java does.
-- KEYS: those of pending.lua.
-- ARGV: the position to go on from, the member that stood just before it, and a test of sieve.lua.
-- Returns a verdict, the next position, the member before that, and a flat list of the members that
-- pass the test, with their scores. The verdict is 'more', 'end', or 'unsure' if only the pending set
-- can tell. 'more' is 'more, but unsure' while the list is out of step, as a rebuild may then add the
-- value behind the search.
-- O(step). Changes nothing.

local UNSURE = { 'unsure', 0, '', {} }
if not keeps_order() or sorts() then
  return UNSURE
end

local from, anchor = tonumber(ARGV[1]), ARGV[2]
if from > 0 and redis.call('LINDEX', KEYS[3], from - 1) ~= anchor then
  -- Removals have moved the anchor toward the head, or taken it.
  local top, shifted = math.min(from, redis.call('LLEN', KEYS[3])), nil
  gather(math.min(top, STEP_ITEMS), STEP_BYTES, function(offset, count)
    local low = top - offset - count
    local part = redis.call('LRANGE', KEYS[3], low, low + count - 1)
    for i = 1, #part do
      if part[i] == anchor then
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

local members, more = gather_list(3, from, 2 * STEP_ITEMS, STEP_BYTES)
local passes, rows = entry_sieve(3), {}
for _, member in ipairs(members) do
  local score = passes(member) and redis.call('ZSCORE', KEYS[2], member)
  if score then
    rows[#rows + 1] = member
    rows[#rows + 1] = score
  end
end
local in_step = redis.call('LLEN', KEYS[3]) == redis.call('ZCARD', KEYS[2])
if more then
  return { in_step and 'more' or 'more, but unsure', from + #members, members[#members], rows }
end
return { in_step and 'end' or 'unsure', 0, '', rows }
