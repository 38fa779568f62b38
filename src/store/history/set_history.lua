-- Gives the history the limit ARGV.limit, and deletes one step of what is past it at ARGV.now. With the
-- limit '', this turns the history off and deletes it.
-- Returns 1 if nothing is left to delete. O(step). A repeat could undo what somebody else has set in between.

check_allowed(KEY.controls, 'HSET', 'HDEL')
if ARGV.limit == '' then
  redis.call('UNLINK', KEYS.history)
  redis.call('HDEL', KEYS.controls, 'history', 'history:gap')
  return 1
end
redis.call('HLEN', KEYS.controls)
-- Removes nothing. It fails before Redis 6.2, and lets a full Redis run the rest.
redis.call('XTRIM', KEYS.history, 'MINID', '0')
redis.call('PERSIST', KEYS.history)
redis.call('HSET', KEYS.controls, 'history', ARGV.limit)
return trim_to(ARGV.limit, tonumber(ARGV.now)) and 1 or 0
