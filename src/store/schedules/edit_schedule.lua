-- Changes the schedule ARGV.name. ARGV.verb is one of:
--   'set'      stores ARGV.rule and ARGV.payload. Its next run is at ARGV.time, unless it has that rule already.
--   'add'      the same, unless there is one of that name.
--   'remove'
--   'suspend'  keeps it from running, for a move. 'resume' undoes that.
-- Returns 'changed', 'unchanged', 'taken' if 'add' has met another schedule, or 'full' if a new one would be
-- more than ARGV.most. O(log n). A repeat is harmless, but says 'unchanged'.

local verb, name = ARGV.verb, ARGV.name
local rule_field, value_field = 'rule:' .. name, 'value:' .. name
local rule, payload = unpack(redis.call('HMGET', KEYS.schedules, rule_field, value_field))
local time = tonumber(redis.call('ZSCORE', KEYS.schedule_times, name) or '')

if verb == 'remove' then
  check_allowed(KEY.schedules, 'HDEL')
  local count = redis.call('ZREM', KEYS.schedule_times, name) + redis.call('HDEL', KEYS.schedules, rule_field, value_field)
  return count > 0 and 'changed' or 'unchanged'
elseif verb == 'suspend' or verb == 'resume' then
  if not time or (time < 0) == (verb == 'suspend') then
    return 'unchanged'
  end
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('ZREMRANGEBYRANK', KEYS.schedule_times, '1', '0')
  redis.call('ZADD', KEYS.schedule_times, string.format('%.0f', -time), name)
else
  if time and rule == ARGV.rule and payload == ARGV.payload then
    return 'unchanged'
  elseif time and verb == 'add' then
    return 'taken'
  elseif not time and redis.call('ZCARD', KEYS.schedule_times) >= tonumber(ARGV.most) then
    return 'full'
  end
  -- Fails on a key of the wrong type, to which no run could be moved.
  redis.call('LLEN', KEYS.ready)
  check_allowed(KEY.schedule_times, 'ZADD')
  redis.call('HSET', KEYS.schedules, rule_field, ARGV.rule, value_field, ARGV.payload)
  if not time or rule ~= ARGV.rule then
    redis.call('ZADD', KEYS.schedule_times, ARGV.time, name)
  end
end
-- Has transfer tasks look at the queue again.
redis.pcall('PUBLISH', ARGV.channel, '0')
return 'changed'
