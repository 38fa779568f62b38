-- Moves due entries to the ready list, in deadline order, and sets junk aside.
-- KEYS: those of pending.lua, junk set, the name of whoever last transferred on time, a scratch key.
-- ARGV: now, most entries, most bytes, channel, the caller's name or '' if it is not on duty, how to
-- search a Sort queue's list ('near' or 'far' as promote.lua does, or 'whole' as in Keep mode), and 1 if
-- entries have to be due by Redis's clock too.
-- Returns the time that it went by, entries moved, junk set aside, the first deadline that was due or -1,
-- the next deadline or -1, the elements of the order list that were read in vain, and 1 if another process
-- has just moved entries on time. Then comes nil or, in Sort mode, (entries pending, 1 if cut short, 1 during a re-sort).
-- Last comes the last member that was moved, if it is Java's and not large, or ''.
-- O(log n) an entry, and at most one pass over the order list. Safe to repeat.

-- Milliseconds within which a transfer counts as on time, and for which others learn of it.
local ON_TIME, REMEMBERED = 10, 100
local LARGEST_SAMPLE = 16384

local now = tonumber(ARGV[1])
local indexed = redis.call('ZCARD', KEYS[5]) > 0
local is_dropped, is_sorted = unpack(redis.call('MGET', KEYS[4], KEYS[6]))
local function sort_report(is_cut_short)
  return is_sorted and not is_dropped
    and { redis.call('ZCARD', KEYS[2]), is_cut_short and 1 or 0, redis.call('EXISTS', KEYS[7]) }
end

local oldest = earliest()
if ARGV[7] == '1' and oldest and oldest <= now then
  now = math.min(now, redis_now(10, now))
end
if not oldest or oldest > now then
  if indexed then
    prune_index(oldest, 1000)
  end
  -- Java's offers go on filling the order list in Drop mode.
  if is_dropped and redis.call('EXISTS', KEYS[3]) == 1 then
    redis.call('UNLINK', KEYS[3])
  end
  local on_duty = redis.call('GET', KEYS[9])
  local has_peer = on_duty and on_duty ~= ARGV[5]
  return { now, 0, 0, -1, oldest and math.ceil(oldest) or -1, 0, has_peer and 1 or 0, sort_report(), '' }
end

local keep = keeps_order()
local first = redis.call('ZCOUNT', KEYS[2], '-inf', '(0')
local most = math.min(tonumber(ARGV[2]), redis.call('ZCOUNT', KEYS[2], '0', whole(now)))
local members = gather_set(2, first, most, tonumber(ARGV[3]))

local gathered, position_of = #members, nil
local is_at_head = keep and is_sorted and starts_with(members, tonumber(ARGV[3]))
if keep and is_sorted and not is_at_head and ARGV[6] ~= 'whole' then
  local count
  count, position_of = find_first(members, ARGV[6] == 'far')
  for i = gathered, count + 1, -1 do
    members[i] = nil
  end
  if count == 0 then
    return { now, 0, 0, oldest, math.ceil(oldest), 0, 0, sort_report(true), '' }
  end
end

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
  local score = redis.call('ZSCORE', KEYS[2], junk[i])
  redis.call('ZADD', KEYS[8], score, junk[i])
end
for i = 1, moved, 1000 do
  redis.call('RPUSH', KEYS[1], unpack(payloads, i, math.min(i + 999, moved)))
end
redis.call('ZREMRANGEBYRANK', KEYS[2], first, first + #members - 1)

local wasted = 0
if is_at_head then
  redis.call('LTRIM', KEYS[3], #members, '-1')
elseif position_of then
  take_out(members, #members, position_of)
elseif keep then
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
if ARGV[5] ~= '' and now - oldest <= ON_TIME then
  redis.pcall('SET', KEYS[9], ARGV[5], 'PX', REMEMBERED)
end
local next_deadline = following and math.ceil(following) or -1
local last = members[#members] or ''
local sample = #last <= LARGEST_SAMPLE and string.byte(last) ~= 7 and last or ''
return { now, moved, #junk, oldest, next_deadline, wasted, 0, sort_report(#members < gathered), sample }
