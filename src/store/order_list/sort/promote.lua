-- Puts the entries that are due next at the head of a Sort queue's order list, in deadline order.
-- The list's members stay the same.
-- KEYS: those of pending.lua, that of seen.lua, the sorter's lease.
-- ARGV: the last deadline to promote, the caller's name or '' to go without the lease, the lease in ms,
-- and 'far' if it may pass over the whole list for an entry, or else 'near'.
-- Returns a verdict, the earliest deadline or -1, the entries pending, 1 if a re-sort is under way, the
-- price of the search as reach.lua counts it, and 1 if the search was cut short. The verdict is 'done',
-- 'off' in another mode, 'paused' during a rebuild, or 'taken' if another process has the lease.
-- O(entries promoted), a bounded search and, if allowed, one pass. Safe to repeat.

local MOST_PROMOTED = 2000

local function reply(verdict, is_cut_short)
  local next_deadline = math.ceil(earliest() or -1)
  local pending, is_sorting = redis.call('ZCARD', KEYS[2]), redis.call('EXISTS', KEYS[7])
  return { verdict, next_deadline, pending, is_sorting, spent, is_cut_short and 1 or 0 }
end

if not (keeps_order() and sorts()) then
  return reply('off')
end
-- A rebuild counts on elements moving only toward the head.
if redis.call('EXISTS', KEYS[8]) == 1 then
  return reply('paused')
end
local holder = redis.call('GET', KEYS[9])
if ARGV[2] ~= '' and holder and holder ~= ARGV[2] then
  return reply('taken')
end

need(3, 'LPUSH', 'LSET', 'LREM')
-- Removes nothing: see transfer.lua. A promotion needs no more memory than it frees.
redis.call('LTRIM', KEYS[3], '0', '-1')
if ARGV[2] ~= '' then
  redis.call('SET', KEYS[9], ARGV[2], 'PX', ARGV[3])
end

local first = redis.call('ZCOUNT', KEYS[2], '-inf', '(0')
local most = math.min(MOST_PROMOTED, redis.call('ZCOUNT', KEYS[2], '0', ARGV[1]))
local members = gather_set(2, first, most, STEP_BYTES)
if #members == 0 or starts_with(members, STEP_BYTES) then
  return reply('done')
end

local count, position_of = find_first(members, ARGV[4] == 'far')
if count > 0 then
  local last_first = {}
  for i = count, 1, -1 do
    last_first[#last_first + 1] = members[i]
  end
  local promoted = tonumber(redis.call('GET', KEYS[6])) or 0
  redis.call('SET', KEYS[6], whole(promoted + count))
  note_changes(last_first)
  local listed = 0
  for i = 1, count do
    listed = listed + (position_of[members[i]] == 'far' and 0 or 1)
  end
  if listed == redis.call('LLEN', KEYS[3]) then
    -- An emptied list would lose the lifetime that Java's `expire` may have given it.
    redis.call('LPUSH', KEYS[3], unpack(last_first))
    redis.call('LTRIM', KEYS[3], '0', count - 1)
  else
    -- These two change nothing, but before Redis 7 they are the only way to show that LPUSH is allowed.
    redis.call('LPUSH', KEYS[3], GONE)
    redis.call('LTRIM', KEYS[3], '1', '-1')
    take_out(members, count, position_of)
    redis.call('LPUSH', KEYS[3], unpack(last_first))
  end
end
return reply('done', count < #members)
