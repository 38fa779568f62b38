-- Brings jobs' records and their rows in the due and dead sets back in step.
-- KEYS: those of job.lua. ARGV: 'recover' | 'drop', then ids.
-- 'recover' makes a record that has no row due now. 'drop' removes the rows that have no record.
-- Returns how many ids it mended. O(log n) an id. A repeat is harmless, but counts none of them again.

local now, mended = server_now(), 0
begin_writing()
for i = 2, #ARGV do
  local id = ARGV[i]
  local has_row = redis.call('ZSCORE', KEYS[4], id) or redis.call('ZSCORE', KEYS[5], id)
  if ARGV[1] == 'recover' and not has_row and redis.call('HGET', KEYS[3], id) then
    redis.call('ZADD', KEYS[4], now, id)
    mended = mended + 1
  elseif ARGV[1] == 'drop' and has_row and not redis.call('HGET', KEYS[3], id) then
    redis.call('ZREM', KEYS[4], id)
    redis.call('ZREM', KEYS[5], id)
    mended = mended + 1
  end
end
return mended
