-- Counts a queue's values at one instant.
-- KEYS: ready list, order list, pending set, mode, index, junk set, inbox, jobs, due set, dead set,
-- the rebuild's set, the mark of Sort mode, the retries that lie ahead, the controls, the outbox, the leases of
-- the held lists: those of `Keys::types`.
-- ARGV: now, then the upper bounds of the spans to count upcoming deadlines in.
-- Returns (pending, overdue, ready, inbox, due, dead, job records, junk, order list length, the mode:
-- 0 Keep, 1 Drop, 2 Sort, rows of the due set whose time has come, retries that lie ahead, parcels, held lists),
-- the first deadline or nil, a count for each span, and the fields of the controls.
-- O(log n). Changes nothing.

-- Only the doctor uses this count, and it checks the key's type itself.
local records = tonumber(redis.pcall('HLEN', KEYS[8])) or 0
local dropped = redis.call('GET', KEYS[4])
local spans = {}
for i = 2, #ARGV do
  spans[i - 1] = redis.call('ZCOUNT', KEYS[3], '(' .. ARGV[i - 1], ARGV[i])
end
return {
  {
    redis.call('ZCARD', KEYS[3]),
    redis.call('ZCOUNT', KEYS[3], '0', ARGV[1]),
    redis.call('LLEN', KEYS[1]),
    redis.call('LLEN', KEYS[7]),
    redis.call('ZCARD', KEYS[9]),
    redis.call('ZCARD', KEYS[10]),
    records,
    redis.call('ZCARD', KEYS[6]),
    dropped and 0 or redis.call('LLEN', KEYS[2]),
    dropped and 1 or 2 * redis.call('EXISTS', KEYS[12]),
    redis.call('ZCOUNT', KEYS[9], '0', ARGV[1]),
    redis.call('ZCOUNT', KEYS[13], '(' .. ARGV[1], '+inf'),
    redis.call('LLEN', KEYS[15]) / 4,
    redis.call('ZCARD', KEYS[16]),
  },
  redis.call('ZRANGEBYSCORE', KEYS[3], '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2] or false,
  spans,
  redis.call('HMGET', KEYS[14], 'paused', 'count', 'period', 'last'),
}
