-- Puts one step of the pending members that the order list lacks at its head, walking from the last
-- deadline to the first, so that they end up in deadline order. Runs after audit.lua has mended.
-- KEYS: those of pending.lua, that of seen.lua.
-- ARGV: score and member to go on before (an empty score starts at the end), the run's name.
-- Returns how many were added, and the next cursor as (member, score) or nil at the end; or just nil
-- if the run does not hold the lock. O(log^2 n + step). Safe to repeat.

if not keeps_order() then
  return { 0, false }
end
if not holds_lock(ARGV[3]) then
  return nil
end
need(3, 'LPUSH')
see_the_tail()

local top = ARGV[1] == '' and redis.call('ZCARD', KEYS[2]) or seek(2, ARGV[1], ARGV[2])
local skipped = redis.call('ZCARD', KEYS[2]) - top
local members, more = gather(STEP_ITEMS, STEP_BYTES, function(offset, count)
  return redis.call('ZREVRANGE', KEYS[2], skipped + offset, skipped + offset + count - 1)
end)
local missing = {}
for _, member in ipairs(members) do
  if is_new(member) then
    missing[#missing + 1] = member
  end
end
if #missing > 0 then
  redis.call('LPUSH', KEYS[3], unpack(missing))
end

local last = members[#members]
return { #missing, more and { last, redis.call('ZSCORE', KEYS[2], last) } }
