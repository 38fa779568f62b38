-- Reads the first members that are due at ARGV.now: ARGV.most, or fewer if they are large.
-- O(log n + step). Changes nothing.

local first = redis.call('ZCOUNT', KEYS.pending, '-inf', '(0')
local due = redis.call('ZCOUNT', KEYS.pending, '0', ARGV.now)
return (read_set(KEY.pending, first, math.min(due, tonumber(ARGV.most)), 2 * STEP_BYTES))
