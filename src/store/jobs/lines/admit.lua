-- The part of claim.lua that keeps order per key. Needs read_batch.lua, job.lua and line.lua.
--
-- Only the client can work out a value's key. So each claim shows it the next values, and the following claim
-- is given their keys: ARGV.known_keys are pairs of a payload's SHA-1 and its key's hash, or '' if it has none.

-- Takes up to ARGV.look_ahead values off the inbox and the ready list, in order, until `slots` of them have
-- started or one's key is not known. A value whose key is free starts, by `start(payload, note, id)`. Any other is
-- stored at the end of its line. `next_note`, if there is one, gives the notes.
-- Returns how many it has taken of each list, and the payloads that come next.
local function admit_in_order(lengths, slots, budget, now, start, next_note)
  local key_by_digest, look_ahead = {}, tonumber(ARGV.look_ahead)
  for i = ARG.known_keys, #ARGV, 2 do
    key_by_digest[ARGV[i]] = ARGV[i + 1]
  end
  local function number_after(id)
    return id and key_of(id) and struct.unpack('>I8', id) + 1 or 0
  end
  -- The last job that waits has the highest number of all that do, whatever the clock has done since.
  local last, last_time = unpack(redis.call('ZRANGE', KEYS.due, '-1', '-1', 'WITHSCORES'))
  local number = math.max(now * 1024, number_after(last_time == 'inf' and last))
  local unique = string.sub(ARGV.fence, 9)

  local may_have_line = keys_at_end(KEY.lines, redis.call('ZCARD', KEYS.lines), slots)
  local is_busy, rows, records, waits = {}, {}, {}, {}
  local function admit(payload, key)
    local note = next_note and next_note() or ''
    if key == '' then
      slots = slots - 1
      return start(payload, note)
    end
    local line = line_of(key)
    local first = not is_busy[key] and may_have_line(key) and advance_line(line)
    number = math.max(number + 1, number_after(first))
    local id = struct.pack('>I8', number) .. key .. unique
    rows[#rows + 1], rows[#rows + 2] = line, id
    if first or is_busy[key] then
      records[#records + 1], records[#records + 2] = id, pack_job(UNHELD, 0, pack_details('', note, ''), payload)
      waits[#waits + 1], waits[#waits + 2] = 'inf', id
    else
      slots = slots - 1
      start(payload, note, id)
    end
    is_busy[key] = true
  end

  local taken, upcoming, admitted = {}, {}, 0
  for _, list in ipairs({ KEY.inbox, KEY.ready }) do
    local read = 0
    taken[list] = 0
    while read < lengths[list] and #upcoming < look_ahead and budget > 0 do
      local payloads = read_list(list, read, math.min(look_ahead - #upcoming, lengths[list] - read), budget)
      for _, payload in ipairs(payloads) do
        local key = #upcoming == 0 and slots > 0 and admitted < look_ahead and key_by_digest[redis.sha1hex(payload)]
        if key then
          admit(payload, key)
          taken[list], admitted = taken[list] + 1, admitted + 1
        else
          upcoming[#upcoming + 1] = payload
        end
        budget = budget - #payload
      end
      read = read + #payloads
    end
  end

  if #rows > 0 then
    redis.call('ZADD', KEYS.lines, unpack(rows))
  end
  if #waits > 0 then
    redis.call('HSET', KEYS.jobs, unpack(records))
    redis.call('ZADD', KEYS.due, unpack(waits))
  end
  return taken, upcoming
end
