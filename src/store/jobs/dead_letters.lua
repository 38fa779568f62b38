-- Puts dead letters at the tail of the ready list, or deletes them.
-- KEYS: those of job.lua.
-- ARGV: 'retry' | 'purge', the last time of death to touch or '' for now, and optionally ids.
-- Returns how many, how many are left of those ids or else up to that time, and the time.
-- O(log n) a letter.
-- A repeat is harmless, but counts none of them again.

local last = ARGV[2] == '' and string.format('%.0f', server_now()) or ARGV[2]
local ids = ARGV[3] and { unpack(ARGV, 3) } or redis.call('ZRANGEBYSCORE', KEYS[5], '-inf', last, 'LIMIT', '0', STEP_ITEMS)
local room = read_room()
begin_writing()
need(5, 'ZCOUNT', 'ZSCORE')

local count, bytes, left = 0, 0, #ids
for _, id in ipairs(ids) do
  left = left - 1
  local record = redis.call('ZSCORE', KEYS[5], id) and redis.call('HGET', KEYS[3], id)
  if record then
    if ARGV[1] == 'retry' then
      redis.call('RPUSH', KEYS[1], (select(4, unpack_job(record))))
    end
    redis.call('HDEL', KEYS[3], id)
    count, bytes = count + 1, bytes + #record
  end
  redis.call('ZREM', KEYS[5], id)
  if bytes >= STEP_BYTES then
    break
  end
end
if ARGV[1] == 'retry' then
  add_room(room, -count)
end
return { count, ARGV[3] and left or redis.call('ZCOUNT', KEYS[5], '-inf', last), last }
