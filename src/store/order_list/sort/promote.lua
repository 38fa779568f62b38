-- Moves the entries that are due by ARGV.horizon to the head of a Sort queue's order list, in deadline
-- order. A transfer, Java's too, then finds them at once. The list's members stay the same.
-- ARGV.caller takes the sorter's lease for ARGV.lease ms; with '' the script ignores the lease.
-- ARGV.limit is a `SearchLimit`: 'far' if it may pass over the whole list for an entry, or else 'near'.
-- The verdict is 'done', 'off' in another mode, 'paused' during a rebuild, or 'taken' if another process
-- has the lease. O(entries promoted), a bounded search and, if allowed, one pass. Safe to repeat.

local MOST_PROMOTED = 2000

local function reply(verdict, is_cut_short)
  local first = earliest()
  return PromoteReply {
    verdict = verdict, next = first and math.ceil(first), pending = redis.call('ZCARD', KEYS.pending),
    is_resorting = redis.call('EXISTS', KEYS.resort_changes), price = spent, is_cut_short = is_cut_short,
  }
end

if not (keeps_order() and sorts()) then
  return reply('off')
end
-- A rebuild counts on elements moving only toward the head.
if redis.call('EXISTS', KEYS.rebuild_seen) == 1 then
  return reply('paused')
end
local holder = redis.call('GET', KEYS.sort_lease)
if ARGV.caller ~= '' and holder and holder ~= ARGV.caller then
  return reply('taken')
end

check_allowed(KEY.order, 'LPUSH', 'LSET', 'LREM')
-- A first write that removes nothing, so that a full Redis runs the rest.
-- That is safe, since a promotion needs no more memory than it frees.
redis.call('LTRIM', KEYS.order, '0', '-1')
if ARGV.caller ~= '' then
  redis.call('SET', KEYS.sort_lease, ARGV.caller, 'PX', ARGV.lease)
end

local first = redis.call('ZCOUNT', KEYS.pending, '-inf', '(0')
local most = math.min(MOST_PROMOTED, redis.call('ZCOUNT', KEYS.pending, '0', ARGV.horizon))
local members = read_set(KEY.pending, first, most, STEP_BYTES)
if #members == 0 or starts_with(members, STEP_BYTES) then
  return reply('done')
end

local count, position_of = find_first(members, ARGV.limit == 'far')
if count > 0 then
  local last_first = {}
  for i = count, 1, -1 do
    last_first[#last_first + 1] = members[i]
  end
  -- Promoting shifts the list. check_listed.lua corrects its position by this count.
  local promoted = tonumber(redis.call('GET', KEYS.sort_mode)) or 0
  redis.call('SET', KEYS.sort_mode, whole(promoted + count))
  note_changes(last_first)
  local listed = 0
  for i = 1, count do
    listed = listed + (position_of[members[i]] == 'far' and 0 or 1)
  end
  if listed == redis.call('LLEN', KEYS.order) then
    -- The whole list is promoted. Taking it out first would delete the key, and with it the lifetime
    -- that Java's `expire` may have given it.
    redis.call('LPUSH', KEYS.order, unpack(last_first))
    redis.call('LTRIM', KEYS.order, '0', count - 1)
  else
    -- Together the next two calls change nothing, but before Redis 7 they are the only way to show
    -- that LPUSH is allowed.
    redis.call('LPUSH', KEYS.order, TO_REMOVE)
    redis.call('LTRIM', KEYS.order, '1', '-1')
    take_out(members, count, position_of)
    redis.call('LPUSH', KEYS.order, unpack(last_first))
  end
end
return reply('done', count < #members)
