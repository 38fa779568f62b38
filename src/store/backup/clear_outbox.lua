-- Deletes the batch in the outbox, if it is the one that has arrived.
-- KEYS: outbox, its label, the copies. ARGV: the batch's series, first number and id.
-- Returns 1 if it was that batch. O(1). Safe to repeat.

local series, first, batch, next_number = unpack(redis.call('HMGET', KEYS[2], 'series', 'first', 'batch', 'next'))
if series ~= ARGV[1] or first ~= ARGV[2] or (batch or '') ~= ARGV[3] then
  return 0
end
need(2, 'HSET')
redis.call('UNLINK', KEYS[1])
if not batch then
  -- Release 0.1 has packed the batch, and does not keep the copies in step.
  redis.call('UNLINK', KEYS[3])
end
redis.call('HSET', KEYS[2], 'first', next_number, 'batch', '')
return 1
