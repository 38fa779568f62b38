-- Makes a queue bounded, or gives it another capacity. Java stores only the room that is left, so the
-- capacity gets a key of ours, by which lost room can be told.
-- KEYS: ready list, room, inbox, capacity. ARGV: the capacity, and 'always' | 'if unset'.
-- Returns 1 if it set the room. O(1). Safe to repeat, but with 'if unset' a repeat returns 0.

local room = read_room()
local left = ARGV[1] - redis.call('LLEN', KEYS[1]) - redis.call('LLEN', KEYS[3])
-- Fails on a key of the wrong type, which SET would overwrite.
redis.call('GET', KEYS[4])
if room and ARGV[2] == 'if unset' then
  -- The room confirms this capacity. Java may have deleted the queue and made it anew with another.
  if room.left == left then
    redis.call('SET', KEYS[4], ARGV[1])
  end
  return 0
end

need(2, 'SET')
redis.call('SET', KEYS[4], ARGV[1])
redis.call('SET', KEYS[2], string.format('%.0f', left))
announce_room(2, left)
return 1
