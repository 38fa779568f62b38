-- Sets the mode of the order list. After a switch from Drop, relist.lua refills the list.
-- KEYS: those of resort.lua. ARGV: 'keep' | 'sort' | 'drop', channel.
-- Returns 1 if the list and the pending set are then equally long. O(1). Safe to repeat.

local pending = redis.call('ZCARD', KEYS[2])
local was_listed = ARGV[1] ~= 'drop' and keeps_order()
need(3, 'UNLINK')
if ARGV[1] == 'drop' then
  redis.call('SET', KEYS[4], 'drop')
  redis.call('UNLINK', KEYS[3], KEYS[8])
elseif ARGV[1] == 'sort' then
  redis.call('SET', KEYS[6], '0', 'NX')
  -- A time long past makes every transfer task run, and so learn of the mode.
  redis.pcall('PUBLISH', ARGV[2], '0')
end
if ARGV[1] ~= 'sort' then
  redis.call('UNLINK', KEYS[6], KEYS[7], KEYS[9], KEYS[10], KEYS[11])
end
if ARGV[1] ~= 'drop' and not was_listed then
  -- What Java wrote meanwhile may have been delivered since.
  redis.call('UNLINK', KEYS[3], KEYS[4])
end
return redis.call('LLEN', KEYS[3]) == pending and 1 or 0
