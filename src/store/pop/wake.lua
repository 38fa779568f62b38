-- Ends a client's own blocking pop, which also waits on this key.
-- KEYS: wake key. Returns 1. O(1). Safe to repeat.

need(1, 'RPUSH', 'PEXPIRE')
-- Leaves one token at most, and lets a full Redis run the rest.
redis.call('UNLINK', KEYS[1])
redis.call('RPUSH', KEYS[1], '')
return redis.call('PEXPIRE', KEYS[1], '10000')
