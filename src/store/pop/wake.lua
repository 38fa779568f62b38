-- Ends a client's own blocking pop, which also waits on KEYS.wake. Returns 1. O(1). Safe to repeat.

check_allowed(KEY.wake, 'RPUSH', 'PEXPIRE')
-- Leaves one token at most, and lets a full Redis run the rest.
redis.call('UNLINK', KEYS.wake)
redis.call('RPUSH', KEYS.wake, '')
return redis.call('PEXPIRE', KEYS.wake, '10000')
