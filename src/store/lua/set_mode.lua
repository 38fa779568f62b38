-- Switches between keeping and dropping the order list. After a switch to Keep, relist.lua refills it.
-- KEYS: those of pending.lua, that of seen.lua. ARGV: 'keep' | 'drop'.
-- Returns 1 if the list and the pending set are then equally long. O(1). Safe to repeat.

local pending = redis.call('ZCARD', KEYS[2])
if ARGV[1] == 'drop' then
  need(3, 'UNLINK')
  redis.call('SET', KEYS[4], 'drop')
  redis.call('UNLINK', KEYS[3], KEYS[6])
elseif not keeps_order() then
  -- What Java wrote meanwhile may have been delivered since.
  redis.call('UNLINK', KEYS[3], KEYS[4])
end
return redis.call('LLEN', KEYS[3]) == pending and 1 or 0
