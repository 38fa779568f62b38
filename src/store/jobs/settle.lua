-- Ends or extends leases, each only if its fence still matches. This is where a failed job gets the time
-- of its retry, or becomes a dead letter.
-- ARGV.settlements are pairs of a job's id and a verdict. A verdict is the fence, a letter, and for all but 'a'
-- and 'r' a time in ms (8 bytes) and an error: a ack, x extend, t try again, r release, b bury.
-- Returns the batch's number, a space, and a digit for each: 1 done, 0 not held. A + follows if a job that waited
-- for its key may now run, which is also published on ARGV.channel unless that is ''. O(log n) a job.
-- A repeat changes nothing, and gives the first reply and ' again', unless the batch only extends.

local earlier = earlier_reply(redis.call('GET', KEYS.receipt))
if earlier then
  return earlier .. ' again'
end

local ids = {}
for i = ARG.settlements, #ARGV, 2 do
  ids[#ids + 1] = ARGV[i]
end
local records = redis.call('HMGET', KEYS.jobs, unpack(ids))
local now, room = server_now(), read_room()
begin_writing()
check_allowed(KEY.receipt, 'SET')
local has_retries, has_lines = false, false
for i = ARG.settlements + 1, #ARGV, 2 do
  -- Testing the length first saves making a string for each ack.
  has_retries = has_retries or (#ARGV[i] > 17 and string.sub(ARGV[i], 17, 17) == 't')
  has_lines = has_lines or #ARGV[i - 1] == 22
end
if has_lines then
  check_lines_allowed()
end
if has_retries then
  check_retries_allowed()
end

local results, finished, ended, returned = {}, {}, {}, {}
local only_extends, has_advanced, done, failed = true, false, 0, 0
local verdict, fence, letter
for i = 1, #ids do
  -- The acks of one claim have the same verdict.
  if ARGV[ARG.settlements + 2 * i - 1] ~= verdict then
    verdict = ARGV[ARG.settlements + 2 * i - 1]
    fence, letter = string.sub(verdict, 1, 16), string.sub(verdict, 17, 17)
    only_extends = only_extends and letter == 'x'
  end
  local id, record = ids[i], records[i]
  local held = record and not ended[id] and string.sub(record, 1, 16) == fence
  results[i] = held and '1' or '0'
  if held then
    ended[id] = letter ~= 'x'
    if letter == 'a' then
      finished[#finished + 1], done = id, done + 1
      if history then
        local _, attempts, _, payload = unpack_job(record)
        record_job('done', id, attempts, payload)
      end
    elseif letter == 'x' then
      redis.call('ZADD', KEYS.due, now + struct.unpack('<I8', verdict, 18), id)
    else
      local _, attempts, details, payload = unpack_job(record)
      local last_error, note = unpack_details(details)
      if letter == 'r' then
        record_job('returned', id, attempts, payload)
      else
        last_error, failed = string.sub(verdict, 26), failed + 1
        record_job(letter == 'b' and 'buried' or 'failed', id, attempts, payload, last_error)
      end
      details = pack_details(last_error, note, letter == 'b' and ARGV.host or '')
      if letter == 'b' then
        bury(id, now, attempts, details, payload)
        has_advanced = leave_lines({ id }) or has_advanced
      elseif letter == 't' then
        local delay = struct.unpack('<I8', verdict, 18)
        redis.call('HSET', KEYS.jobs, id, pack_job(UNHELD, attempts, details, payload))
        -- `now` is rounded down, and a retry must not come early.
        local time = delay > 0 and now + delay + 1 or now
        redis.call('ZADD', KEYS.due, time, id)
        note_retry(id, time)
      elseif attempts > 1 or key_of(id) then
        -- In the ready list it would lose its count, or its place in line.
        redis.call('HSET', KEYS.jobs, id, pack_job(UNHELD, attempts - 1, details, payload))
        redis.call('ZADD', KEYS.due, attempts > 1 and now or '0', id)
        has_advanced = has_advanced or attempts == 1
      else
        finished[#finished + 1] = id
        table.insert(returned, 1, payload)
      end
    end
  end
end

if has_retries then
  tidy_retries(now)
end
if #returned > 0 then
  redis.call('LPUSH', KEYS.ready, unpack(returned))
  add_room(room, -#returned)
end
if #finished > 0 then
  redis.call('HDEL', KEYS.jobs, unpack(finished))
  redis.call('ZREM', KEYS.due, unpack(finished))
end
has_advanced = has_lines and leave_lines(finished) or has_advanced
if has_advanced and ARGV.channel ~= '' then
  redis.pcall('PUBLISH', ARGV.channel, '0')
end
add_to_totals(done, failed)
trim_history()
local reply = ARGV.batch .. ' ' .. table.concat(results) .. (has_advanced and '+' or '')
-- Extensions alone need no receipt: running them again gives the fresher answer.
return only_extends and reply or store_receipt(reply)
