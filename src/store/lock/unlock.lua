-- Lets go of a lock if ARGV.holder has it, and wakes those who wait. KEYS.unlock_note keeps the outcome
-- for ARGV.lifetime ms.
-- Returns 1 if the holder had the lock. O(1). A repeat changes nothing, and gives the first reply.

local earlier = redis.call('GET', KEYS.unlock_note)
if earlier then
  return tonumber(earlier)
end

local was_held = redis.call('HGET', KEYS.lock, ARGV.holder) and 1 or 0
-- A first write that adds nothing, so that a full Redis runs the rest.
redis.call('UNLINK', KEYS.unlock_note)
redis.call('SET', KEYS.unlock_note, was_held, 'PX', ARGV.lifetime)
if was_held == 1 then
  redis.call('UNLINK', KEYS.lock)
  -- Java listens with SUBSCRIBE or with SSUBSCRIBE, by its version and settings.
  redis.pcall('PUBLISH', ARGV.channel, '0')
  redis.pcall('SPUBLISH', ARGV.channel, '0')
end
return was_held
