-- What the scripts on the pending set share: the mode of the order list, the earliest deadline and the
-- index of keyed offers.

-- False in Drop mode. Fails if the order list is in use and is no list.
local function keeps_order()
  return not redis.call('GET', KEYS.drop_mode) and redis.call('LLEN', KEYS.order) >= 0
end

-- True in Sort mode. Ask `keeps_order` first: if both modes are marked, Drop wins.
local function sorts()
  return redis.call('EXISTS', KEYS.sort_mode) == 1
end

-- KEYS.resort_changes exists while a re-sort is under way, and has the members that the re-sort has to
-- look at again. A member's score says why: this one means that a script of ours has changed it.
local NOTED = '0'

local function score_changes(members, score)
  for first = 1, #members, 1000 do
    local scored = {}
    for i = first, math.min(first + 999, #members) do
      scored[#scored + 1] = score
      scored[#scored + 1] = members[i]
    end
    redis.call('ZADD', KEYS.resort_changes, unpack(scored))
  end
end

-- Tells a re-sort, if one is under way, of members that get another deadline or place in the list.
local function note_changes(members)
  if redis.call('EXISTS', KEYS.resort_changes) == 1 then
    score_changes(members, NOTED)
  end
end

local function whole(number)
  return string.format('%.0f', number)
end

-- The earliest deadline, or nil. A negative score is never due, so it must not hide the others.
local function earliest()
  local score = redis.call('ZRANGEBYSCORE', KEYS.pending, '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2]
  return score and math.min(tonumber(score), 2 ^ 53)
end

-- Wakes transfer tasks if `deadline` comes before `previous`, which was the earliest until now.
local function announce(channel, deadline, previous)
  if not previous or deadline < previous then
    redis.pcall('PUBLISH', channel, whole(deadline))
  end
end

-- Deletes up to `most` rows of the key index that lie before `first`, the earliest deadline. Such a row
-- has no entry left.
local function prune_index(first, most)
  if not first then
    redis.call('UNLINK', KEYS.key_index)
    return
  end
  local stale = redis.call('ZCOUNT', KEYS.key_index, '-inf', '(' .. whole(math.floor(first)))
  if stale > 0 then
    redis.call('ZREMRANGEBYRANK', KEYS.key_index, 0, math.min(stale, most) - 1)
  end
end
