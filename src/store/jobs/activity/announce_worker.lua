-- Lists the worker ARGV.worker in KEYS.workers for ARGV.lifetime ms, and drops some that have not come back.
-- Returns 1. O(log n). Safe to repeat.

local now = redis_now(tonumber(ARGV.sent_at))
-- As the first write, this also lets a full Redis run the rest.
redis.call('ZREM', KEYS.workers, ARGV.worker)
local gone = redis.call('ZCOUNT', KEYS.workers, '0', string.format('%.0f', now))
if gone > 0 then
  redis.call('ZREMRANGEBYRANK', KEYS.workers, '0', math.min(gone, 2000) - 1)
end
redis.call('ZADD', KEYS.workers, string.format('%.0f', now + ARGV.lifetime), ARGV.worker)
local last = redis.call('ZRANGE', KEYS.workers, '-1', '-1', 'WITHSCORES')[2]
return redis.call('PEXPIRE', KEYS.workers, string.format('%.0f', last - now))
