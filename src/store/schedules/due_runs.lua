-- Reads the schedules whose next run is due at ARGV.now and, with ARGV.checks_redis_clock 1, by Redis's clock too.
-- O(n) for those. Changes nothing.

local now = tonumber(ARGV.now)
if ARGV.checks_redis_clock == '1' then
  now = math.min(now, redis_now(now))
end
local limit = string.format('%.0f', now)
local rows, due = redis.call('ZRANGEBYSCORE', KEYS.schedule_times, '0', limit, 'WITHSCORES', 'LIMIT', '0', ARGV.most), {}
for i = 1, #rows, 2 do
  due[#due + 1] = { rows[i], rows[i + 1], redis.call('HGET', KEYS.schedules, 'rule:' .. rows[i]) or '' }
end
local later = redis.call('ZRANGEBYSCORE', KEYS.schedule_times, '(' .. limit, '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2]
return DueRuns { now = now, due = due, next = later and math.min(math.ceil(later), 2 ^ 53) }
