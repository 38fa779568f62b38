-- Moves due entries to the ready list, in deadline order, and sets junk aside.
-- KEYS: those of pending.lua, junk set.
-- ARGV: now, most entries, most bytes, channel.
-- Returns entries moved, junk set aside, the first deadline moved or -1, the next deadline or -1,
-- and the elements of the order list that were read in vain.
-- O(log n) an entry, and in Keep mode at most one pass over the order list. Safe to repeat.

local now = tonumber(ARGV[1])
local indexed = redis.call('ZCARD', KEYS[5]) > 0
local oldest = earliest()
if not oldest or oldest > now then
  if indexed then
    prune_index(oldest, 1000)
  end
  if redis.call('GET', KEYS[4]) and redis.call('EXISTS', KEYS[3]) == 1 then
    redis.call('UNLINK', KEYS[3])
  end
  return { 0, 0, -1, oldest and math.ceil(oldest) or -1, 0 }
end

local keep = keeps_order()
local first = redis.call('ZCOUNT', KEYS[2], '-inf', '(0')
local most = math.min(tonumber(ARGV[2]), redis.call('ZCOUNT', KEYS[2], '0', ARGV[1]))
local members = gather(most, tonumber(ARGV[3]), function(offset, count)
  return redis.call('ZRANGE', KEYS[2], first + offset, first + offset + count - 1)
end)

local payloads, moved, junk = {}, 0, {}
for i = 1, #members do
  local header = header_size(members[i])
  if header then
    moved = moved + 1
    payloads[moved] = string.sub(members[i], header + 1)
  else
    junk[#junk + 1] = members[i]
  end
end
redis.call('LLEN', KEYS[1])
if keep then
  need_unlist()
end
if indexed or not keep then
  need(5, 'UNLINK')
end
if #junk > 0 then
  need(1, 'RPUSH')
end

-- This removes nothing. As the first write it lets a full Redis run the rest, and it shows that the
-- real removal will be allowed.
redis.call('ZREMRANGEBYRANK', KEYS[2], '1', '0')
for i = 1, #junk do
  redis.call('ZADD', KEYS[6], redis.call('ZSCORE', KEYS[2], junk[i]), junk[i])
end
for i = 1, moved, 1000 do
  redis.call('RPUSH', KEYS[1], unpack(payloads, i, math.min(i + 999, moved)))
end
redis.call('ZREMRANGEBYRANK', KEYS[2], first, first + #members - 1)

local wasted = 0
if keep then
  wasted = unlist(members, now)
else
  redis.call('UNLINK', KEYS[3])
end

local following = earliest()
if indexed then
  prune_index(following, #members + 1000)
end
-- Java calls its own script in a loop while a deadline is within 10 ms.
if following and following > now + 10 then
  announce(ARGV[4], math.floor(following))
end
return { moved, #junk, oldest, following and math.ceil(following) or -1, wasted }
