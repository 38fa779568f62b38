-- The first stage of a rebuild: checks one step of the order list for stale elements, which are those that
-- are not pending. It walks from the tail toward the head. Removals move elements only that way, so the
-- walk misses none.
-- ARGV.before is the position at which the last step stopped, or -1 to start at the tail.
-- ARGV.verb 'count' only reports the stale elements. 'repair' removes them, and notes the others as seen.
-- 'rewrite' also puts the others in our layout.
-- Returns nil if it is to change the list and ARGV.run does not hold the lock.
-- O(log n) an element. Safe to repeat.

if not keeps_order() then
  return Checked { next = 0, rewritten = 0, promoted = 0 }
end
local length = redis.call('LLEN', KEYS.order)
local promoted = tonumber(redis.call('GET', KEYS.sort_mode)) or 0
local mending, starting = ARGV.verb ~= 'count', ARGV.before == '-1'
-- The lock holds promotions off, but a count takes no lock. Each entry that was promoted since its last
-- step has gone to the head, and may have pushed the unread elements one place toward the tail.
local pushed_back = (mending or starting) and 0 or math.max(0, promoted - tonumber(ARGV.promoted))
local top = tonumber(ARGV.before) < 0 and length or math.min(tonumber(ARGV.before) + pushed_back, length)
if mending and not holds_lock(ARGV.run, starting) then
  return nil
end
if mending then
  check_allowed(KEY.pending, 'ZREM')
  check_allowed(KEY.order, 'LSET', 'LREM')
end
if mending and not starting then
  note_new_tail()
end

local backward = read_backward(KEY.order, top, STEP_ITEMS + math.min(pushed_back, 2 * STEP_ITEMS))
local stale, rewritten, seen = {}, 0, {}
for i, member in ipairs(backward) do
  local score = redis.call('ZSCORE', KEYS.pending, member)
  if not score then
    stale[#stale + 1] = tonumber(string.sub(redis.sha1hex(member), 1, 13), 16)
    if mending then
      redis.call('LSET', KEYS.order, top - i, TO_REMOVE)
    end
  elseif mending then
    local renewed = ARGV.verb == 'rewrite' and rewrite(member, score)
    if renewed then
      redis.call('LSET', KEYS.order, top - i, renewed)
      rewritten = rewritten + 1
    end
    seen[#seen + 1] = redis.sha1hex(renewed or member)
  end
end
if mending and #stale > 0 then
  redis.call('LREM', KEYS.order, top * 2 < length and #stale or -#stale, TO_REMOVE)
end
if #seen > 0 then
  redis.call('SADD', KEYS.rebuild_seen, unpack(seen))
end
return Checked { next = top - #backward, stale = stale, rewritten = rewritten, promoted = promoted }
