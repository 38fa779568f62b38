-- Sets the mode of the order list: ARGV.mode is 'keep' | 'sort' | 'drop'. After a switch from Drop the
-- list is empty, and the caller has to rebuild it.
-- Returns 1 if the list and the pending set are then equally long. O(1). Safe to repeat.

local pending = redis.call('ZCARD', KEYS.pending)
local was_listed = ARGV.mode ~= 'drop' and keeps_order()
check_allowed(KEY.order, 'UNLINK')
if ARGV.mode == 'drop' then
  redis.call('SET', KEYS.drop_mode, 'drop')
  redis.call('UNLINK', KEYS.order, KEYS.rebuild_seen)
elseif ARGV.mode == 'sort' then
  redis.call('SET', KEYS.sort_mode, '0', 'NX')
  -- A time long past makes every transfer task run, and so learn of the mode.
  redis.pcall('PUBLISH', ARGV.channel, '0')
end
if ARGV.mode ~= 'sort' then
  redis.call('UNLINK', KEYS.sort_mode, KEYS.resort_changes, KEYS.resort_state, KEYS.resort_copy, KEYS.resort_extras)
end
if ARGV.mode ~= 'drop' and not was_listed then
  -- In Drop mode Java's offers still add to the list, and some of those may have been delivered since.
  redis.call('UNLINK', KEYS.order, KEYS.drop_mode)
end
return redis.call('LLEN', KEYS.order) == pending and 1 or 0
