-- Leases a held list for ARGV.lease ms from now, unless the list has been closed.
-- Returns 1, or 0 if it is closed. O(log n). Safe to repeat.

if not held_length() then
  return 0
end
begin_writing()
local lease_end = redis_now(tonumber(ARGV.sent_at)) + ARGV.lease
redis.call('ZADD', KEYS.held_leases, string.format('%.0f', lease_end), ARGV.list_id)
return 1
