-- The room that is left in a bounded queue, which Redisson keeps in a counter beside the ready list.
-- The counter is among the KEYS only if the caller treats the queue as bounded. Apart from the
-- ready list, it is the only one that is not named for the delayed queue.

local ROOM
for key = 2, #KEYS do
  if string.sub(KEYS[key], 1, 20) ~= 'redisson_delay_queue' then
    ROOM = key
  end
end

local function may_count()
  if redis.acl_check_cmd then
    return redis.acl_check_cmd('INCRBY', KEYS[ROOM], '0')
  end
  -- Before Redis 7 the only way to ask is a call that changes nothing. A full Redis refuses that one,
  -- and yet runs the real one, which is not the script's first write.
  local reply = redis.pcall('INCRBY', KEYS[ROOM], '0')
  return type(reply) ~= 'table' or string.find(reply.err, 'OOM', 1, true) ~= nil
end

-- Nil for a plain queue, and for one whose capacity has not been set. Call it before the first write:
-- it fails if `add_room` would.
local function read_room()
  local text = ROOM and redis.call('GET', KEYS[ROOM])
  if not text then
    return nil
  end
  if #text > 15 or not (text == '0' or string.match(text, '^%-?[1-9]%d*$')) then
    -- A string, since Redis 6 cannot report an error that is a table.
    error('WRONGTYPE the key ' .. KEYS[ROOM] .. ' does not hold a whole number')
  end
  if not may_count() then
    error('NOPERM this user may not run INCRBY on ' .. KEYS[ROOM])
  end
  return tonumber(text)
end

-- Java listens with SUBSCRIBE or with SSUBSCRIBE, by its version and settings. It fails on a negative number.
local function announce_room(room)
  if room > 0 then
    local channel, text = 'redisson_sc:' .. KEYS[ROOM], string.format('%.0f', room)
    redis.pcall('PUBLISH', channel, text)
    redis.pcall('SPUBLISH', channel, text)
  end
end

-- `room` is what `read_room` gave. A value that comes back takes room even if there is none.
local function add_room(room, change)
  if room and change ~= 0 then
    local left = redis.call('INCRBY', KEYS[ROOM], change)
    if change > 0 then
      announce_room(left)
    end
  end
end

