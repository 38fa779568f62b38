-- Takes one of Redisson's locks for ARGV.holder if it is free, or starts that holder's lease again.
-- ARGV.lease is in ms. KEYS.unlock_note exists if this holder has let go already.
-- Returns nil if the holder has the lock, and else the ms for which another has it (negative: no end,
-- or nobody). O(1). Safe to repeat.

if not redis.call('HGET', KEYS.lock, ARGV.holder) then
  local left = redis.call('PTTL', KEYS.lock)
  -- The note stops a copy of this call that arrives after its caller has given up.
  if left ~= -2 or redis.call('EXISTS', KEYS.unlock_note) == 1 then
    return left
  end
  check_allowed(KEY.lock, 'PEXPIRE', 'UNLINK')
  check_allowed(KEY.unlock_note, 'SET')
  redis.call('HSET', KEYS.lock, ARGV.holder, '1')
end
redis.call('PEXPIRE', KEYS.lock, ARGV.lease)
return false
