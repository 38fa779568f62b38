-- The last stage of a rebuild: reads one step of the order list from ARGV.from on, and ends early after
-- removing the earlier copy of a member that stands twice. The last step frees the lock.
-- ARGV.stop is the position at which to end, or -1 in the first step, which works it out.
-- Returns nil if ARGV.run does not hold the lock.
-- O(step), and at most one pass over the list. Safe to repeat.

if not keeps_order() then
  return DoublesStep { stop = 0, removed = 0, gap = 0 }
end
if not holds_lock(ARGV.run) then
  return nil
end
check_allowed(KEY.order, 'LSET', 'LREM', 'LINDEX')

local function surplus()
  return redis.call('LLEN', KEYS.order) - redis.call('ZCARD', KEYS.pending)
end

local from, stop = tonumber(ARGV.from), tonumber(ARGV.stop)
if stop < 0 then
  -- Keyed offers can make a rebuild double one entry and miss another, which the lengths do not show.
  local may_have_doubles = surplus() > 0 or redis.call('ZCARD', KEYS.key_index) > 0
  stop = may_have_doubles and redis.call('LLEN', KEYS.order) or 0
  -- Forgets what the earlier stages have seen, and keeps the lock.
  redis.call('UNLINK', KEYS.rebuild_seen)
  holds_lock(ARGV.run, true)
end

local members, more = read_list(KEY.order, from, math.min(stop - from, STEP_ITEMS), STEP_BYTES)
for i, member in ipairs(members) do
  if not is_new(member) then
    -- The earlier copy may have left the list since it was seen. LREM would then remove this one, so a
    -- marker takes its place meanwhile.
    local position = from + i - 1
    redis.call('LSET', KEYS.order, position, TO_REMOVE)
    local dropped = redis.call('LREM', KEYS.order, '1', member)
    if redis.call('LINDEX', KEYS.order, position) ~= TO_REMOVE then
      position = position - 1
    end
    redis.call('LSET', KEYS.order, position, member)
    return DoublesStep { next = position + 1, stop = stop, removed = dropped, gap = 0 }
  end
end

if more and from + #members < stop then
  return DoublesStep { next = from + #members, stop = stop, removed = 0, gap = 0 }
end
redis.call('UNLINK', KEYS.rebuild_seen)
return DoublesStep { stop = stop, removed = 0, gap = math.abs(surplus()) }
