-- Pops up to ARGV.most values from the ARGV.side of the ready list, unless the queue is paused. What a
-- blocking pop has just taken goes back first, and is then popped by the same rules.
-- ARGV.hold is 'held' to copy the values to the held list, which is then leased for ARGV.lease ms;
-- 'held, will block' to lease that list even if it stays empty; or 'unheld'.
-- ARGV.taken, if given, is the value that a BLPOP has taken.
-- O(1) a value. Never repeat it blindly: with 'unheld', its reply holds the only copy.

local holds = ARGV.hold ~= 'unheld'
local length, room, leftovers = redis.call('LLEN', KEYS.ready), read_room(), not holds and 0 or held_length()
if not leftovers then
  return Popped { is_closed = true, has_more = true }
end
local is_paused, has_limit = unpack(redis.call('HMGET', KEYS.controls, 'paused', 'count'))

local will_pop = length + leftovers > 0 and not is_paused
if will_pop or leftovers > 0 or ARGV.taken or ARGV.hold == 'held, will block' then
  begin_writing()
  if holds then
    local lease_end = redis_now(tonumber(ARGV.sent_at)) + ARGV.lease
    redis.call('ZADD', KEYS.held_leases, string.format('%.0f', lease_end), ARGV.list_id)
  end
end
if leftovers > 0 then
  length = length + return_all(room)
elseif ARGV.taken then
  push_back({ ARGV.taken })
  length = length + 1
end

local most, values = is_paused and 0 or math.min(tonumber(ARGV.most), length, STEP_ITEMS), nil
if ARGV.side == 'front' then
  values = read_list(KEY.ready, 0, most, STEP_BYTES)
else
  values = read_backward(KEY.ready, length, most)
end

local count = #values
if count > 0 then
  if holds then
    values[count + 1] = MARK .. count
    redis.call('RPUSH', KEYS.held, unpack(values))
    values[count + 1] = nil
  end
  if ARGV.side == 'front' then
    redis.call('LTRIM', KEYS.ready, count, '-1')
  else
    redis.call('LTRIM', KEYS.ready, '0', -count - 1)
  end
  add_room(room, count)
  record_values('taken', values)
end
trim_history()
return Popped {
  values = values, has_more = length > count and not is_paused, is_paused = is_paused and 1,
  needs_script = (room or is_paused or has_limit or history) and 1,
}
