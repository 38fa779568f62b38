-- One step of a re-sort: copies the pending set into a new list, from the last deadline to the first,
-- and in the end puts that copy in the order list's place.
-- KEYS: those of pending.lua, that of seen.lua, the re-sort's state, the copy, the extras.
-- ARGV: 'start' | 'continue' | 'discard', and how many thousand entries to copy at most.
-- Returns a verdict, and how many entries are left to copy. The verdict is 'more', 'sorted', 'absent'
-- if there is no re-sort to continue, or 'abandoned'.
-- O(entries copied), a bounded search, and after removals at most one pass over the copy.
-- Safe to repeat: any process can take the next step.
--
-- The cursor is the last entry copied. Before a step copies more, it sees to it that the copy holds every
-- pending entry from the cursor on, and then that it holds just as many as those. So the copy is exact.
-- Entries that get behind the cursor late, by an offer or a new deadline, are appended: the extras.

local CHANGES, STATE = 7, 9
-- The changes expire first, and without them nothing else is trusted.
local LIFETIME = 60000
-- Scores in the set of changes, beside NOTED. One member that is no entry keeps the set in existence.
local KEEPER, APPENDED, HANDLED = '-1', '1', '2'

local function discard(verdict)
  redis.call('UNLINK', KEYS[CHANGES], KEYS[STATE], KEYS[COPY], KEYS[EXTRAS])
  return { verdict, 0 }
end

if ARGV[1] == 'discard' or not (keeps_order() and sorts()) or redis.call('EXISTS', KEYS[8]) == 1 then
  return discard('abandoned')
end

local cursor_score, cursor, anchors, length =
  unpack(redis.call('HMGET', KEYS[STATE], 'score', 'member', 'anchors', 'length'))
local is_under_way = redis.call('EXISTS', KEYS[CHANGES]) == 1
  and tonumber(length) == redis.call('LLEN', KEYS[COPY])
if not is_under_way and ARGV[1] ~= 'start' then
  return discard('absent')
end
-- A step that fails halfway leaves this behind, which ends the re-sort. And since the first write
-- adds, a full Redis refuses the step.
need(STATE, 'UNLINK')
redis.call('HSET', KEYS[STATE], 'length', '-1')
redis.call('PEXPIRE', KEYS[STATE], LIFETIME)
if not is_under_way then
  discard()
  cursor = nil
  redis.call('ZADD', KEYS[CHANGES], KEEPER, GONE)
  redis.call('PEXPIRE', KEYS[CHANGES], LIFETIME)
  -- These change nothing, but fail now if the swap would.
  redis.call('RENAME', KEYS[CHANGES], KEYS[CHANGES])
  redis.call('PERSIST', KEYS[COPY])
  redis.call('PTTL', KEYS[3])
end

local function is_behind_cursor(score, member)
  if tonumber(score) == tonumber(cursor_score) then
    return not sorts_before(member, cursor)
  end
  return tonumber(score) > tonumber(cursor_score)
end

-- Makes each changed member an extra if it belongs in the copy, and no extra if it does not. An
-- older copy of it in the section is left to the hunt. False if more changes wait.
local function handle_changes()
  local changed, more = gather(2 * STEP_ITEMS, 2 * STEP_BYTES, function(offset, count)
    return redis.call('ZRANGEBYSCORE', KEYS[CHANGES], NOTED, APPENDED, 'LIMIT', offset, count)
  end)
  for _, member in ipairs(changed) do
    local score = redis.call('ZSCORE', KEYS[2], member)
    if score and is_behind_cursor(score, member) then
      if redis.call('ZADD', KEYS[EXTRAS], score, member) == 1 then
        redis.call('RPUSH', KEYS[COPY], member)
      end
    elseif redis.call('ZREM', KEYS[EXTRAS], member) == 1 then
      redis.call('LREM', KEYS[COPY], '-1', member)
    end
  end
  score_changes(changed, HANDLED)
  return not more
end

local pending = redis.call('ZCARD', KEYS[2])
local left = cursor and seek(2, cursor_score, cursor) or pending

local has_same_tail = false

local function pause()
  anchors = has_same_tail and anchors or cast_anchors()
  redis.call('HSET', KEYS[STATE], 'score', cursor_score, 'member', cursor, 'anchors', anchors)
  local copied = redis.call('LLEN', KEYS[COPY])
  redis.call('HSET', KEYS[STATE], 'length', copied)
  redis.call('PEXPIRE', KEYS[CHANGES], LIFETIME)
  for _, key in ipairs({ STATE, COPY, EXTRAS }) do
    redis.call('PEXPIRE', KEYS[key], LIFETIME + 1000)
  end
  return { 'more', left }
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
  local surplus = redis.call('LLEN', KEYS[COPY]) - (pending - left)
  -- Most of the copy is stale, as after a clear: starting again is cheaper than hunting.
  if surplus > pending + STEP_ITEMS then
    return discard('abandoned')
  end
  local removed = surplus > 0 and hunt(surplus) or 0
  if removed > 0 and removed < surplus then
    return pause()
  elseif removed ~= surplus then
    -- Someone has moved a deadline without a note, as a ZADD by hand does.
    return discard('abandoned')
  end
  redis.call('ZREMRANGEBYRANK', KEYS[CHANGES], '1', '-1')
end

for _ = 1, tonumber(ARGV[2]) do
  local members = gather(math.min(left, STEP_ITEMS), STEP_BYTES, function(offset, count)
    local from = pending - left + offset
    return redis.call('ZREVRANGE', KEYS[2], from, from + count - 1)
  end)
  if #members == 0 then
    break
  end
  redis.call('LPUSH', KEYS[COPY], unpack(members))
  cursor, left = members[#members], left - #members
end
if left > 0 then
  cursor_score = redis.call('ZSCORE', KEYS[2], cursor)
  return pause()
end

-- Java's `expire` may have given the list a lifetime, which the copy takes over in place of its own.
local lifetime = redis.call('PTTL', KEYS[3])
if pending > 0 then
  redis.call('RENAME', KEYS[COPY], KEYS[COPY])
  redis.call('PERSIST', KEYS[COPY])
end
-- RENAME alone would free the old list while Redis waits.
redis.call('UNLINK', KEYS[3])
if pending > 0 then
  redis.call('RENAME', KEYS[COPY], KEYS[3])
end
if lifetime >= 0 then
  redis.call('PEXPIRE', KEYS[3], whole(lifetime))
end
return discard('sorted')
