-- Starts or ends a series: replaces the label of an empty outbox, and deletes the copies. The old label has
-- to have ARGV.series and ARGV.next, which are '' and 0 if there is none. The new one has ARGV.fields, which
-- are names and values, and lasts ARGV.lifetime ms, or with '' for ever.
-- Returns 1, or 0 if the outbox was not as expected. O(1). Safe to repeat.

local series, next_number = unpack(redis.call('HMGET', KEYS.outbox_label, 'series', 'next'))
if (series or '') ~= ARGV.series or (next_number or '0') ~= ARGV.next or redis.call('LLEN', KEYS.outbox) > 0 then
  return 0
end
check_allowed(KEY.outbox_label, 'HSET', 'PEXPIRE')
redis.call('UNLINK', KEYS.outbox_label, KEYS.copies)
redis.call('HSET', KEYS.outbox_label, unpack(ARGV, ARG.fields))
if ARGV.lifetime ~= '' then
  redis.call('PEXPIRE', KEYS.outbox_label, ARGV.lifetime)
end
return 1
