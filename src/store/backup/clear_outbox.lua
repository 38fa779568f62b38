-- Deletes the batch in the outbox, if it is the one that has arrived: the one with this series, first number
-- and id. Returns 1 if it was that batch. O(1). Safe to repeat.

local series, first, batch, next_number =
  unpack(redis.call('HMGET', KEYS.outbox_label, 'series', 'first', 'batch', 'next'))
if series ~= ARGV.series or first ~= ARGV.first or (batch or '') ~= ARGV.batch then
  return 0
end
check_allowed(KEY.outbox_label, 'HSET')
redis.call('UNLINK', KEYS.outbox)
if not batch then
  -- Release 0.1 has packed the batch, and does not keep the copies in step.
  redis.call('UNLINK', KEYS.copies)
end
redis.call('HSET', KEYS.outbox_label, 'first', next_number, 'batch', '')
return 1
