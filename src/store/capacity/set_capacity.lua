-- Makes a queue bounded, or gives it another capacity. Java stores only the room that is left, so the
-- capacity gets a key of ours, by which lost room can be told.
-- It is given just one of KEYS.counters. ARGV.when is 'always' | 'if unset'.
-- Returns 1 if it set the room. O(1). Safe to repeat, but with 'if unset' a repeat returns 0.

local room = read_room()
local left = ARGV.capacity - redis.call('LLEN', KEYS.ready) - redis.call('LLEN', KEYS.inbox)
-- Fails on a key of the wrong type, which SET would overwrite.
redis.call('GET', KEYS.capacity)
if room and ARGV.when == 'if unset' then
  -- Store the capacity if the room that is left agrees with it: Java may have made the queue anew with another.
  if room.left == left then
    redis.call('SET', KEYS.capacity, ARGV.capacity)
  end
  return 0
end

check_allowed(KEY.counters, 'SET')
redis.call('SET', KEYS.capacity, ARGV.capacity)
redis.call('SET', KEYS.counters, string.format('%.0f', left))
announce_room(KEY.counters, left)
return 1
