-- Pops one step of values from an end of the ready list, unless the queue is paused, and copies them to
-- a held list. What a blocking pop has just taken goes back first, and is then popped by the same rules.
-- KEYS: those of held.lua, the controls, those of room.lua.
-- ARGV: those of held.lua, most values, the lease in ms, 'unheld' | 'held' | 'held, will block', and
-- optionally the value that a BLPOP has taken. Only 'will block' leases a list that stays empty.
-- Returns the values, nearest that end first; 1 if there are more to pop; 1 if the queue is paused; and 1
-- if it has a capacity or controls, which a blocking pop cannot see to. Nil if the held list is closed.
-- O(1) a value. Never repeat it blindly: with 'unheld', its reply holds the only copy.

local holds = ARGV[6] ~= 'unheld'
local length, room, leftovers = redis.call('LLEN', KEYS[1]), read_room(), not holds and 0 or held_length()
if not leftovers then
  return nil
end
local is_paused, has_limit = unpack(redis.call('HMGET', KEYS[5], 'paused', 'count'))

local will_pop = length + leftovers > 0 and not is_paused
if will_pop or leftovers > 0 or ARGV[7] or ARGV[6] == 'held, will block' then
  begin_writing()
  if holds then
    lease_list(ARGV[5])
  end
end
if leftovers > 0 then
  length = length + return_all(room)
elseif ARGV[7] then
  push_back({ ARGV[7] })
  length = length + 1
end

local most, values = is_paused and 0 or math.min(tonumber(ARGV[4]), length, STEP_ITEMS), nil
if ARGV[3] == 'front' then
  values = gather_list(1, 0, most, STEP_BYTES)
else
  values = gather_backward(1, length, most)
end

local count = #values
if count > 0 then
  if holds then
    values[count + 1] = MARK .. count
    redis.call('RPUSH', KEYS[2], unpack(values))
    values[count + 1] = nil
  end
  if ARGV[3] == 'front' then
    redis.call('LTRIM', KEYS[1], count, '-1')
  else
    redis.call('LTRIM', KEYS[1], '0', -count - 1)
  end
  add_room(room, count)
end
local has_more = length > count and not is_paused
return { values, has_more and 1 or 0, is_paused and 1 or 0, (room or is_paused or has_limit) and 1 or 0 }
