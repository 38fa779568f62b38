-- Starts or ends a series: replaces the label of an empty outbox, and deletes the copies.
-- KEYS: outbox, its label, the copies.
-- ARGV: the series and the next number that the label has to have ('' and 0 if there is none), the new
-- label's lifetime in ms or '' for ever, then its fields and their values.
-- Returns 1, or 0 if the outbox was not as expected. O(1). Safe to repeat.

local series, next_number = unpack(redis.call('HMGET', KEYS[2], 'series', 'next'))
if (series or '') ~= ARGV[1] or (next_number or '0') ~= ARGV[2] or redis.call('LLEN', KEYS[1]) > 0 then
  return 0
end
need(2, 'HSET', 'PEXPIRE')
redis.call('UNLINK', KEYS[2], KEYS[3])
redis.call('HSET', KEYS[2], unpack(ARGV, 4))
if ARGV[3] ~= '' then
  redis.call('PEXPIRE', KEYS[2], ARGV[3])
end
return 1
