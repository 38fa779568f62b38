-- Deletes the batch in the outbox, if it is the one that has arrived.
-- KEYS: outbox, its label. ARGV: the batch's series and first number, the label's lifetime in ms.
-- Returns 1 if it was that batch. O(1). Safe to repeat.

local label = redis.call('HMGET', KEYS[2], 'series', 'first')
if label[1] ~= ARGV[1] or label[2] ~= ARGV[2] then
  return 0
end
redis.call('UNLINK', KEYS[1])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return 1
