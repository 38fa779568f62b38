-- Offers one run of the schedule ARGV.name, as a pending entry with ARGV.id, and sets its next run to ARGV.next.
-- It does so only if the schedule still has ARGV.rule and its run is still at ARGV.time, so of all clients that
-- try, one does. Returns 1 if this call did. O(log n). Safe to repeat.

local rule, payload = unpack(redis.call('HMGET', KEYS.schedules, 'rule:' .. ARGV.name, 'value:' .. ARGV.name))
if rule ~= ARGV.rule or redis.call('ZSCORE', KEYS.schedule_times, ARGV.name) ~= ARGV.time then
  return 0
elseif not payload then
  return redis.error_reply('ERR the value of this schedule has been deleted')
end

local keep, previous, deadline = keeps_order(), earliest(), math.ceil(ARGV.time)
local entry = ARGV.id .. struct.pack('<I8', #payload) .. payload
check_allowed(KEY.pending, 'ZADD')
check_allowed(KEY.schedule_times, 'ZADD')
-- The first write adds, so a full Redis refuses the run whole, and it stays due.
if keep then
  redis.call('RPUSH', KEYS.order, entry)
end
redis.call('ZADD', KEYS.pending, whole(deadline), entry)
redis.call('ZADD', KEYS.schedule_times, ARGV.next, ARGV.name)
announce(ARGV.channel, deadline, previous)
return 1
