-- The room that is left in a bounded queue, which Redisson keeps in a counter beside the ready list.
-- Under a prefix, Redisson before 3.23.4 gives the counter another name. So a script's last keys, from
-- KEY.counters on, are up to two counters, the newer name first.

local function may_count(key)
  if redis.acl_check_cmd then
    return redis.acl_check_cmd('INCRBY', KEYS[key], '0')
  end
  -- Before Redis 7 the only way to ask is a call that changes nothing. A full Redis refuses that one,
  -- and yet runs the real one, which is not the script's first write.
  local reply = redis.pcall('INCRBY', KEYS[key], '0')
  return type(reply) ~= 'table' or string.find(reply.err, 'OOM', 1, true) ~= nil
end

-- Nil for a queue that is not bounded. Otherwise a list of the counters that exist and, as `left`,
-- the room in the first. Call it before the first write: it fails if `add_room` would.
local function read_room()
  local room
  for key = KEY.counters, #KEYS do
    local text = redis.call('GET', KEYS[key])
    if text then
      if #text > 15 or not (text == '0' or string.match(text, '^%-?[1-9]%d*$')) then
        -- A string, since Redis 6 cannot report an error that is a table.
        error('WRONGTYPE the key ' .. KEYS[key] .. ' does not hold a whole number')
      end
      if not may_count(key) then
        error('NOPERM this user may not run INCRBY on ' .. KEYS[key])
      end
      room = room or { left = tonumber(text) }
      room[#room + 1] = key
    end
  end
  return room
end

-- Java listens with SUBSCRIBE or with SSUBSCRIBE, by its version and settings. It fails on a negative number.
local function announce_room(key, left)
  if left > 0 then
    local channel, text = 'redisson_sc:' .. KEYS[key], string.format('%.0f', left)
    redis.pcall('PUBLISH', channel, text)
    redis.pcall('SPUBLISH', channel, text)
  end
end

-- `room` is what `read_room` gave. A value that comes back takes room even if there is none. If both
-- counters exist, nothing tells which one Java reads, so both are kept.
local function add_room(room, change)
  if room and change ~= 0 then
    for _, key in ipairs(room) do
      local left = redis.call('INCRBY', KEYS[key], change)
      if change > 0 then
        announce_room(key, left)
      end
    end
  end
end
