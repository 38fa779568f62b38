-- Makes a dead letter of a value that a take has popped and cannot decode.
-- KEYS: those of held.lua, jobs, dead set.
-- ARGV: those of held.lua, the letter's id and record, and the value's position if it is held.
-- Returns 1, or 0 if the value has gone back to the ready list. O(log n). Safe to repeat.

redis.call('ZCARD', KEYS[6])
if redis.call('HGET', KEYS[5], ARGV[4]) then
  return 1
end
local values, remove
if ARGV[6] then
  values, remove = held_at({ ARGV[6] })
  if #values == 0 then
    return 0
  end
end

local now = redis_now(4, tonumber(ARGV[1]))
begin_writing()
need(6, 'ZADD')
redis.call('HSET', KEYS[5], ARGV[4], ARGV[5])
redis.call('ZADD', KEYS[6], string.format('%.0f', now), ARGV[4])
if remove then
  remove()
end
return 1
