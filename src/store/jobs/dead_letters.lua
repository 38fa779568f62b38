-- Acts on one step of dead letters. ARGV.verb is 'retry', which puts them at the tail of the ready list, or
-- 'purge'. They are those with ARGV.ids or, without any, those that died by ARGV.last_death ('' for now).
-- O(log n) a letter. A repeat is harmless, but counts none of them again.

local last = ARGV.last_death == '' and string.format('%.0f', server_now()) or ARGV.last_death
local ids = ARGV.ids and { unpack(ARGV, ARG.ids) }
  or redis.call('ZRANGEBYSCORE', KEYS.dead, '-inf', last, 'LIMIT', '0', STEP_ITEMS)
local room = read_room()
begin_writing()
check_allowed(KEY.dead, 'ZCOUNT', 'ZSCORE')

local count, bytes, left, retried = 0, 0, #ids, {}
for _, id in ipairs(ids) do
  left = left - 1
  local record = redis.call('ZSCORE', KEYS.dead, id) and redis.call('HGET', KEYS.jobs, id)
  if record then
    local _, attempts, _, payload = unpack_job(record)
    if ARGV.verb == 'retry' then
      redis.call('RPUSH', KEYS.ready, payload)
      retried[#retried + 1] = payload
    end
    redis.call('HDEL', KEYS.jobs, id)
    record_job(ARGV.verb == 'retry' and 'ready' or 'purged', id, attempts, payload)
    count, bytes = count + 1, bytes + #record
  end
  redis.call('ZREM', KEYS.dead, id)
  if bytes >= STEP_BYTES then
    break
  end
end
if #retried > 0 then
  add_room(room, -count)
  note_pushed(retried, tonumber(ARGV.sent_at))
end
trim_history()
left = ARGV.ids and left or redis.call('ZCOUNT', KEYS.dead, '-inf', last)
return DeadStep { count = count, left = left, last_death = last }
