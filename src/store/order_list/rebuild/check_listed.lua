-- Checks one step of the order list against the pending set, walking toward the head: removals move
-- elements only that way, so none is missed. Promotions move them back, and are made up for.
-- KEYS: those of pending.lua, that of seen.lua, which only mending uses.
-- ARGV: the position to stop before or -1 for the tail, 'count' | 'mend' | 'rewrite', then for 'count'
-- the promotions that the last step returned, and otherwise the run's name. Its lock holds promotions off.
-- 'mend' drops elements that are not pending. 'rewrite' also puts entries in our layout.
-- Returns the next position, a short digest of each element that was not pending, entries rewritten, and
-- how many entries have ever been promoted; or nil if the run does not hold the lock.
-- O(log n) an element. Safe to repeat.

if not keeps_order() then
  return { 0, {}, 0, 0 }
end
local length = redis.call('LLEN', KEYS[3])
local promoted = tonumber(redis.call('GET', KEYS[6])) or 0
local mending, starting = ARGV[2] ~= 'count', ARGV[1] == '-1'
local pushed_back = (mending or starting) and 0 or math.max(0, promoted - tonumber(ARGV[3]))
local top = tonumber(ARGV[1]) < 0 and length or math.min(tonumber(ARGV[1]) + pushed_back, length)
if mending and not holds_lock(ARGV[3], starting) then
  return nil
end
if mending then
  need(2, 'ZREM')
  need(3, 'LSET', 'LREM')
end
if mending and not starting then
  see_the_tail()
end

local backward = gather_backward(3, top, STEP_ITEMS + math.min(pushed_back, 2 * STEP_ITEMS))
local ghosts, rewritten, seen = {}, 0, {}
for i, member in ipairs(backward) do
  local score = redis.call('ZSCORE', KEYS[2], member)
  if not score then
    ghosts[#ghosts + 1] = tonumber(string.sub(redis.sha1hex(member), 1, 13), 16)
    if mending then
      redis.call('LSET', KEYS[3], top - i, GONE)
    end
  elseif mending then
    local renewed = ARGV[2] == 'rewrite' and rewrite(member, score)
    if renewed then
      redis.call('LSET', KEYS[3], top - i, renewed)
      rewritten = rewritten + 1
    end
    seen[#seen + 1] = redis.sha1hex(renewed or member)
  end
end
if mending and #ghosts > 0 then
  redis.call('LREM', KEYS[3], top * 2 < length and #ghosts or -#ghosts, GONE)
end
if #seen > 0 then
  redis.call('SADD', KEYS[8], unpack(seen))
end
return { top - #backward, ghosts, rewritten, promoted }
