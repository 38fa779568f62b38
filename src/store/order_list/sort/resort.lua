-- One step of a re-sort, which copies the pending set into a new list and in the end puts that copy in the
-- order list's place. It copies from the last deadline to the first, so that transfers, which take the
-- first deadlines, seldom remove what has been copied.
-- ARGV.verb is 'start' | 'continue' | 'discard'. A step copies up to ARGV.thousands thousand entries.
-- The verdict is 'more', 'sorted', 'absent' if there is no re-sort to continue, or 'abandoned'.
-- O(entries copied), a bounded search, and after removals at most one pass over the copy.
-- Safe to repeat: any process can take the next step.
--
-- The *cursor* is the last entry that was copied. The copy has to hold exactly the pending entries that are
-- due no earlier than the cursor, but the queue changes between steps. So each step first catches up:
-- 1. It appends the entries that offers and new deadlines have put in that range. These are the *extras*.
-- 2. The copy now lacks nothing, so any length beyond the pending set's count for the range is stale
--    elements. find_stale.lua removes them.
-- Only when both counts agree does the step copy more.

-- In ms. The keys of a re-sort whose process has died expire. KEYS.resort_changes does so first, and
-- without it the others are not trusted.
local LIFETIME = 60000
-- More scores in KEYS.resort_changes, beside NOTED. KEEPER is that of one member which is no entry and
-- keeps the set in existence. APPENDED marks an offer that was found at the tail, and HANDLED a member that
-- `handle_changes` has seen to.
local KEEPER, APPENDED, HANDLED = '-1', '1', '2'

local function discard(verdict)
  redis.call('UNLINK', KEYS.resort_changes, KEYS.resort_state, KEYS.resort_copy, KEYS.resort_extras)
  return ResortReply { verdict = verdict, left = 0 }
end

if ARGV.verb == 'discard' or not (keeps_order() and sorts()) or redis.call('EXISTS', KEYS.rebuild_seen) == 1 then
  return discard('abandoned')
end

local cursor_score, cursor, anchors, length =
  unpack(redis.call('HMGET', KEYS.resort_state, 'score', 'member', 'anchors', 'length'))
local is_under_way = redis.call('EXISTS', KEYS.resort_changes) == 1
  and tonumber(length) == redis.call('LLEN', KEYS.resort_copy)
if not is_under_way and ARGV.verb ~= 'start' then
  return discard('absent')
end
-- Until `pause` stores the copy's true length, the state has a wrong one. So a step that fails halfway
-- ends the re-sort. And since this first write adds, a full Redis refuses the step.
check_allowed(KEY.resort_state, 'UNLINK')
redis.call('HSET', KEYS.resort_state, 'length', '-1')
redis.call('PEXPIRE', KEYS.resort_state, LIFETIME)
if not is_under_way then
  discard()
  cursor = nil
  redis.call('ZADD', KEYS.resort_changes, KEEPER, TO_REMOVE)
  redis.call('PEXPIRE', KEYS.resort_changes, LIFETIME)
  -- These change nothing, but fail now if the swap would.
  redis.call('RENAME', KEYS.resort_changes, KEYS.resort_changes)
  redis.call('PERSIST', KEYS.resort_copy)
  redis.call('PTTL', KEYS.order)
end

-- Whether an entry is due no earlier than the cursor, and so belongs in the copy.
local function is_behind_cursor(score, member)
  if tonumber(score) == tonumber(cursor_score) then
    return not sorts_before(member, cursor)
  end
  return tonumber(score) > tonumber(cursor_score)
end

-- Makes each changed member an extra if it belongs in the copy, and no extra if it does not. An
-- older copy of it in the sorted part is left to `remove_stale`. False if more changes wait.
local function handle_changes()
  local changed, more = read_batch(2 * STEP_ITEMS, 2 * STEP_BYTES, function(offset, count)
    return redis.call('ZRANGEBYSCORE', KEYS.resort_changes, NOTED, APPENDED, 'LIMIT', offset, count)
  end)
  for _, member in ipairs(changed) do
    local score = redis.call('ZSCORE', KEYS.pending, member)
    if score and is_behind_cursor(score, member) then
      if redis.call('ZADD', KEYS.resort_extras, score, member) == 1 then
        redis.call('RPUSH', KEYS.resort_copy, member)
      end
    elseif redis.call('ZREM', KEYS.resort_extras, member) == 1 then
      redis.call('LREM', KEYS.resort_copy, '-1', member)
    end
  end
  score_changes(changed, HANDLED)
  return not more
end

local pending = redis.call('ZCARD', KEYS.pending)
-- How many entries are still to be copied.
local left = cursor and find_rank(KEY.pending, cursor_score, cursor) or pending

local has_same_tail = false

-- Ends the step, and stores what the next one needs.
local function pause()
  anchors = has_same_tail and anchors or choose_anchors()
  redis.call('HSET', KEYS.resort_state, 'score', cursor_score, 'member', cursor, 'anchors', anchors)
  local copied = redis.call('LLEN', KEYS.resort_copy)
  redis.call('HSET', KEYS.resort_state, 'length', copied)
  redis.call('PEXPIRE', KEYS.resort_changes, LIFETIME)
  for _, key in ipairs({ KEY.resort_state, KEY.resort_copy, KEY.resort_extras }) do
    redis.call('PEXPIRE', KEYS[key], LIFETIME + 1000)
  end
  return ResortReply { verdict = 'more', left = left }
end

if cursor then
  local appended
  appended, has_same_tail = appended_since(anchors)
  if not appended then
    return discard('abandoned')
  end
  score_changes(appended, APPENDED)
  if not handle_changes() then
    return pause()
  end
  local surplus = redis.call('LLEN', KEYS.resort_copy) - (pending - left)
  -- Most of the copy is stale, as after a clear: starting again is cheaper than searching.
  if surplus > pending + STEP_ITEMS then
    return discard('abandoned')
  end
  local removed = surplus > 0 and remove_stale(surplus) or 0
  if removed > 0 and removed < surplus then
    return pause()
  elseif removed ~= surplus then
    -- The counts cannot be made to agree: someone has changed a deadline unnoted, as a ZADD by hand does.
    return discard('abandoned')
  end
  redis.call('ZREMRANGEBYRANK', KEYS.resort_changes, '1', '-1')
end

for _ = 1, tonumber(ARGV.thousands) do
  local members = read_batch(math.min(left, STEP_ITEMS), STEP_BYTES, function(offset, count)
    local from = pending - left + offset
    return redis.call('ZREVRANGE', KEYS.pending, from, from + count - 1)
  end)
  if #members == 0 then
    break
  end
  redis.call('LPUSH', KEYS.resort_copy, unpack(members))
  cursor, left = members[#members], left - #members
end
if left > 0 then
  cursor_score = redis.call('ZSCORE', KEYS.pending, cursor)
  return pause()
end

-- Java's `expire` may have given the list a lifetime, which the copy takes over in place of its own.
local lifetime = redis.call('PTTL', KEYS.order)
if pending > 0 then
  redis.call('RENAME', KEYS.resort_copy, KEYS.resort_copy)
  redis.call('PERSIST', KEYS.resort_copy)
end
-- RENAME alone would free the old list while Redis waits.
redis.call('UNLINK', KEYS.order)
if pending > 0 then
  redis.call('RENAME', KEYS.resort_copy, KEYS.order)
end
if lifetime >= 0 then
  redis.call('PEXPIRE', KEYS.order, whole(lifetime))
end
return discard('sorted')
