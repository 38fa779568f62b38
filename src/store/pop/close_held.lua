-- Returns what is left in a held list to the ready list, and ends the list's lease.
-- ARGV.when is 'always' | 'if expired'. The list then stays closed for ARGV.closed_for ms, which is 0 if no
-- pop into it can be under way.
-- Returns how many values went back. O(1) a value. A repeat is harmless, but counts none of them again.

local lease_end = redis.call('ZSCORE', KEYS.held_leases, ARGV.list_id)
if ARGV.when == 'if expired' and not (lease_end and tonumber(lease_end) <= redis_now(tonumber(ARGV.sent_at))) then
  return 0
end

local length, room = held_length(), read_room()
local count = 0
if length and length > 0 then
  begin_writing()
  check_allowed(KEY.held, 'SET')
  check_allowed(KEY.held_leases, 'ZREM')
  count = return_all(room)
end
-- As the first write, this too lets a full Redis run the rest.
redis.call('ZREM', KEYS.held_leases, ARGV.list_id)
if length and ARGV.closed_for ~= '0' then
  redis.call('SET', KEYS.held, 'closed', 'PX', ARGV.closed_for)
end
trim_history()
return count
