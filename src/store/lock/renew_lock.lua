-- Starts a lock's lease again, if the holder has the lock. It names no other key: while a slot
-- migrates, Redis refuses a call with several keys of which one does not exist.
-- Returns 1 if the holder has the lock. O(1). Safe to repeat.

if not redis.call('HGET', KEYS.lock, ARGV.holder) then
  return 0
end
return redis.call('PEXPIRE', KEYS.lock, ARGV.lease)
