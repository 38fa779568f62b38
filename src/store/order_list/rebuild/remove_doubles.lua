-- Ends a rebuild: drops the earlier copy of each member that stands twice in one step of the order
-- list. The last step frees the lock. Runs after relist.lua.
-- KEYS: those of pending.lua, that of seen.lua.
-- ARGV: the position to go on from, the position to stop at or -1 to start, the run's name.
-- Returns the next position or -1 at the end, the position to stop at, copies dropped, and by how much
-- the lengths of the list and the pending set differ; or nil if the run does not hold the lock.
-- O(step), and at most one pass over the list. Safe to repeat.

if not keeps_order() then
  return { -1, 0, 0, 0 }
end
if not holds_lock(ARGV[3]) then
  return nil
end
need(3, 'LSET', 'LREM', 'LINDEX')

local function surplus()
  return redis.call('LLEN', KEYS[3]) - redis.call('ZCARD', KEYS[2])
end

local from, stop = tonumber(ARGV[1]), tonumber(ARGV[2])
if stop < 0 then
  -- Keyed offers can make a rebuild double one entry and miss another, which the lengths do not show.
  local may_have_doubles = surplus() > 0 or redis.call('ZCARD', KEYS[5]) > 0
  stop = may_have_doubles and redis.call('LLEN', KEYS[3]) or 0
  redis.call('UNLINK', KEYS[8])
  holds_lock(ARGV[3], true)
end

local members, more = gather_list(3, from, math.min(stop - from, STEP_ITEMS), STEP_BYTES)
for i, member in ipairs(members) do
  if not is_new(member) then
    -- It may have left and come back, so this copy is kept out of LREM's reach.
    local position = from + i - 1
    redis.call('LSET', KEYS[3], position, GONE)
    local dropped = redis.call('LREM', KEYS[3], '1', member)
    if redis.call('LINDEX', KEYS[3], position) ~= GONE then
      position = position - 1
    end
    redis.call('LSET', KEYS[3], position, member)
    return { position + 1, stop, dropped, 0 }
  end
end

if more and from + #members < stop then
  return { from + #members, stop, 0, 0 }
end
redis.call('UNLINK', KEYS[8])
return { -1, stop, 0, math.abs(surplus()) }
