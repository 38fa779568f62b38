-- Starts a lock's lease again, if the holder has the lock. It names no other key: while a slot
-- migrates, Redis refuses a call with several keys of which one does not exist.
-- KEYS: the lock. ARGV: the holder, the lease in ms.
-- Returns 1 if the holder has the lock. O(1). Safe to repeat.

if not redis.call('HGET', KEYS[1], ARGV[1]) then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
