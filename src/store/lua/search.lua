-- Looks through one step of the order list for a payload, in offer order as Java does.
-- KEYS: those of pending.lua.
-- ARGV: payload, the position to go on from, and the member that stood just before it.
-- Returns ('found', 0, member, score), ('more', position, member before it, ''), or a word and three
-- blanks: 'absent', or 'unsure' if only the pending set can tell. 'more' is 'more, but unsure' while
-- the list is out of step, as a rebuild may then add the payload behind the search.
-- O(step). Changes nothing.

local function verdict(word)
  return { word, 0, '', '' }
end
if not keeps_order() or sorts() then
  return verdict('unsure')
end

local from, anchor = tonumber(ARGV[2]), ARGV[3]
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
  end)
  if not shifted then
    return verdict('unsure')
  end
  from = shifted
end

local members, more = gather_list(3, from, 2 * STEP_ITEMS, STEP_BYTES)
for _, member in ipairs(members) do
  local score = holds(member, ARGV[1]) and redis.call('ZSCORE', KEYS[2], member)
  if score then
    return { 'found', 0, member, score }
  end
end
local in_step = redis.call('LLEN', KEYS[3]) == redis.call('ZCARD', KEYS[2])
if more then
  return { in_step and 'more' or 'more, but unsure', from + #members, members[#members], '' }
end
return verdict(in_step and 'absent' or 'unsure')
