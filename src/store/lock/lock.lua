-- Takes one of Redisson's locks if it is free, or starts the holder's lease again.
-- KEYS: the lock, the holder's note that it has let go.
-- ARGV: the holder, the lease in ms.
-- Returns nil if the holder has the lock, and else the ms for which another has it (negative: no end,
-- or nobody). O(1). Safe to repeat.

if not redis.call('HGET', KEYS[1], ARGV[1]) then
  local left = redis.call('PTTL', KEYS[1])
  -- The note stops a copy of this call that arrives after its caller has given up.
  if left ~= -2 or redis.call('EXISTS', KEYS[2]) == 1 then
    return left
  end
  need(1, 'PEXPIRE', 'UNLINK')
  need(2, 'SET')
  redis.call('HSET', KEYS[1], ARGV[1], '1')
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return false
