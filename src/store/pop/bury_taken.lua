-- Makes a dead letter, with ARGV.id and ARGV.record, of a value that a take has popped and cannot decode.
-- ARGV.position, if given, is where the value stands in the held list.
-- Returns 1, or 0 if the value has gone back to the ready list. O(log n). Safe to repeat.

redis.call('ZCARD', KEYS.dead)
if redis.call('HGET', KEYS.jobs, ARGV.id) then
  return 1
end
local values, remove
if ARGV.position then
  values, remove = held_at({ ARGV.position })
  if #values == 0 then
    return 0
  end
end

local now = redis_now(tonumber(ARGV.sent_at))
begin_writing()
check_allowed(KEY.dead, 'ZADD')
redis.call('HSET', KEYS.jobs, ARGV.id, ARGV.record)
redis.call('ZADD', KEYS.dead, string.format('%.0f', now), ARGV.id)
if remove then
  remove()
end
local _, attempts, details, payload = unpack_job(ARGV.record)
record_job('buried', ARGV.id, attempts, payload, (unpack_details(details)))
trim_history()
return 1
