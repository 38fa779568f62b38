-- KEYS: 1 ready list, 2 pending set, 3 order list, 4 order-list mode, 5 index of keyed offers.

-- Stands in the order list, within one script, where an element is to be removed.
local GONE = 'rs1:gone'

-- False in Drop mode. Fails if the order list is in use and is no list.
local function keeps_order()
  return not redis.call('GET', KEYS[4]) and redis.call('LLEN', KEYS[3]) >= 0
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

