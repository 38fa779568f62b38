-- KEYS: 1 ready list, 2 pending set, 3 order list, 4 the mark of Drop mode, 5 index of keyed offers,
-- 6 the mark of Sort mode, 7 the changes that a re-sort has to catch up with.

-- Stands in the order list, within one script, where an element is to be removed.
local GONE = 'rs1:gone'

-- False in Drop mode. Fails if the order list is in use and is no list.
local function keeps_order()
  return not redis.call('GET', KEYS[4]) and redis.call('LLEN', KEYS[3]) >= 0
end

-- Only means something where the queue `keeps_order`.
local function sorts()
  return redis.call('EXISTS', KEYS[6]) == 1
end

local NOTED = '0'

local function score_changes(members, score)
  for first = 1, #members, 1000 do
    local scored = {}
    for i = first, math.min(first + 999, #members) do
      scored[#scored + 1] = score
      scored[#scored + 1] = members[i]
    end
    redis.call('ZADD', KEYS[7], unpack(scored))
  end
end

-- Tells a re-sort, if one is under way, of members that get another deadline or place in the list.
local function note_changes(members)
  if redis.call('EXISTS', KEYS[7]) == 1 then
    score_changes(members, NOTED)
  end
end

local function whole(number)
  return string.format('%.0f', number)
end

-- A negative score is never due, so it must not hide the others.
local function earliest()
  local score = redis.call('ZRANGEBYSCORE', KEYS[2], '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2]
  return score and math.min(tonumber(score), 2 ^ 53)
end

-- Wakes transfer tasks if `deadline` comes before what was the earliest.
local function announce(channel, deadline, previous)
  if not previous or deadline < previous then
    redis.pcall('PUBLISH', channel, whole(deadline))
  end
end

-- A row of the index that lies before the earliest deadline has no entry left.
local function prune_index(first, most)
  if not first then
    redis.call('UNLINK', KEYS[5])
    return
  end
  local stale = redis.call('ZCOUNT', KEYS[5], '-inf', '(' .. whole(math.floor(first)))
  if stale > 0 then
    redis.call('ZREMRANGEBYRANK', KEYS[5], 0, math.min(stale, most) - 1)
  end
end

