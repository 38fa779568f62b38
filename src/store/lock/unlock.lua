-- Lets go of a lock if the holder has it, wakes those who wait, and leaves a note of the outcome.
-- KEYS: those of lock.lua. ARGV: the holder, the note's lifetime in ms, channel.
-- Returns 1 if the holder had the lock. O(1). A repeat changes nothing, and gives the first reply.

local earlier = redis.call('GET', KEYS[2])
if earlier then
  return tonumber(earlier)
end

local was_held = redis.call('HGET', KEYS[1], ARGV[1]) and 1 or 0
-- A first write that adds nothing, so that a full Redis runs the rest.
redis.call('UNLINK', KEYS[2])
redis.call('SET', KEYS[2], was_held, 'PX', ARGV[2])
if was_held == 1 then
  redis.call('UNLINK', KEYS[1])
  -- Java listens with SUBSCRIBE or with SSUBSCRIBE, by its version and settings.
  redis.pcall('PUBLISH', ARGV[3], '0')
  redis.pcall('SPUBLISH', ARGV[3], '0')
end
return was_held
