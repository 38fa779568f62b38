-- Ends or extends leases, each only if its fence still matches.
-- KEYS: those of job.lua, then the receipt.
-- ARGV: those of receipt.lua, then (id, order)s. An order is the fence, a letter, and for all but 'a'
-- and 'r' a time in ms (8 bytes) and an error: a ack, x extend, t try again, r release, b bury.
-- Returns the batch's number, a space, and a digit for each: 1 done, 0 not held. O(log n) a job.
-- A repeat changes nothing, and gives the first reply and ' again', unless the batch only extends.

local earlier = replay(redis.call('GET', KEYS[#KEYS]))
if earlier then
  return earlier .. ' again'
end

local ids = {}
for i = 1, #ARGV / 2 - 1 do
  ids[i] = ARGV[2 * i + 1]
end
local records = redis.call('HMGET', KEYS[3], unpack(ids))
local now, room = server_now(), read_room()
begin_writing()
need(#KEYS, 'SET')
local has_retries = false
for i = 4, #ARGV, 2 do
  -- An ack's order is the shortest.
  has_retries = has_retries or (#ARGV[i] > 17 and string.sub(ARGV[i], 17, 17) == 't')
end
if has_retries then
  need_retries(7)
end

local results, finished, ended, returned = {}, {}, {}, {}
local only_extends = true
local order, fence, letter
for i = 1, #ids do
  -- The acks of one claim have the same order.
  if ARGV[2 * i + 2] ~= order then
    order = ARGV[2 * i + 2]
    fence, letter = string.sub(order, 1, 16), string.sub(order, 17, 17)
    only_extends = only_extends and letter == 'x'
  end
  local id, record = ids[i], records[i]
  local held = record and not ended[id] and string.sub(record, 1, 16) == fence
  results[i] = held and '1' or '0'
  if held then
    ended[id] = letter ~= 'x'
    if letter == 'a' then
      finished[#finished + 1] = id
    elseif letter == 'x' then
      redis.call('ZADD', KEYS[4], now + struct.unpack('<I8', order, 18), id)
    else
      local _, attempts, last_error, payload = unpack_job(record)
      if letter == 'b' then
        bury(id, now, attempts, string.sub(order, 26), payload)
      elseif letter == 't' then
        local delay = struct.unpack('<I8', order, 18)
        redis.call('HSET', KEYS[3], id, pack_job(UNHELD, attempts, string.sub(order, 26), payload))
        -- `now` is rounded down, and a retry must not come early.
        local time = delay > 0 and now + delay + 1 or now
        redis.call('ZADD', KEYS[4], time, id)
        note_retry(7, id, time)
      elseif attempts > 1 then
        -- In the ready list it would lose its count.
        redis.call('HSET', KEYS[3], id, pack_job(UNHELD, attempts - 1, last_error, payload))
        redis.call('ZADD', KEYS[4], now, id)
      else
        finished[#finished + 1] = id
        table.insert(returned, 1, payload)
      end
    end
  end
end

if has_retries then
  tidy_retries(7, now)
end
if #returned > 0 then
  redis.call('LPUSH', KEYS[1], unpack(returned))
  add_room(room, -#returned)
end
if #finished > 0 then
  redis.call('HDEL', KEYS[3], unpack(finished))
  redis.call('ZREM', KEYS[4], unpack(finished))
end
local reply = ARGV[1] .. ' ' .. table.concat(results)
-- Extensions alone need no receipt: running them again gives the fresher answer.
return only_extends and reply or sign(reply)
