-- Writes a queue's history: the stream KEYS.history, with one entry for each event. The field `history` of
-- KEYS.controls turns it on, and is 'count N' or 'ms N'. ARGV.host names the process that makes the change.
--
-- A script records after its first write, and then calls `trim_history`. No fault of the history fails a script.
-- It is noted in the field `history:gap` instead, so that a reader can say that events are missing.

local LARGEST_RECORDED = 65536
-- The most events that one script deletes: to keep the limit, and on a full Redis.
local TRIM_STEP, FULL_TRIM_STEP = 10000, 500000

local function open_history()
  local limit = redis.pcall('HGET', KEYS.controls, 'history')
  if type(limit) ~= 'string' then
    return nil
  end
  -- This changes nothing. A full Redis refuses it, but only before the script's first write.
  local probe = redis.pcall('HSETNX', KEYS.controls, 'history', limit)
  local refusal = type(probe) == 'table' and probe.err
  local is_full = refusal and string.find(refusal, 'OOM', 1, true)
  return { limit = limit, is_full = is_full, is_refused = refusal and not is_full }
end

-- Nil while the history is off.
local history = open_history()

-- `event` has five parts with tabs between them: kind, attempt, deadline, host and error. `id_field` is 'job' or 'entry'.
local function add_event(event, id_field, id, payload)
  if not history.has_events then
    history.has_events = true
    -- Whoever may not trim must not add.
    local probe = redis.pcall('XTRIM', KEYS.history, 'MINID', '0')
    history.is_refused = history.is_refused or type(probe) == 'table'
  end
  if history.is_refused then
    return
  end
  local value_field = 'value'
  if #payload > LARGEST_RECORDED then
    value_field, payload = 'start', string.sub(payload, 1, LARGEST_RECORDED)
  end
  history.last_id = redis.pcall('XADD', KEYS.history, '*', 'event', event, id_field, id, value_field, payload)
  history.is_refused = type(history.last_id) == 'table'
end

-- For values that have no id.
local function record_values(kind, payloads)
  for i = 1, history and #payloads or 0 do
    add_event(kind .. '\t\t\t' .. ARGV.host .. '\t', 'job', '', payloads[i])
  end
end

-- For a pending entry, whose payload starts after `header` bytes. Junk has no header, and no events.
local function record_entry(kind, member, header, deadline)
  if history and header then
    local event = kind .. '\t\t' .. deadline .. '\t' .. ARGV.host .. '\t'
    add_event(event, 'entry', string.sub(member, 1, header - 8), string.sub(member, header + 1))
  end
end

-- The last three may be left out. `host` is for an event of another process than this one.
local function record_job(kind, id, attempt, payload, failure, host, deadline)
  if history then
    -- Lua is slow to turn a number into text.
    attempt = attempt == 1 and '1' or attempt
    local event = kind .. '\t' .. attempt .. '\t' .. (deadline or '') .. '\t' .. (host or ARGV.host) .. '\t' .. (failure or '')
    add_event(event, 'job', id, payload)
  end
end

-- Deletes one step of the events that are past `limit` at the time `now`. Says whether none is left.
local function trim_to(limit, now)
  local unit, size = string.match(limit, '^(%l+) (%d+)$')
  local by, bound = 'MAXLEN', size
  if unit == 'ms' then
    by, bound = 'MINID', string.format('%.0f', math.max(0, now - size))
    redis.call('PEXPIRE', KEYS.history, size)
  end
  -- Only a rough trim can be bounded. If that stops early, an exact one has little left to do.
  local is_short = redis.call('XTRIM', KEYS.history, by, '~', bound, 'LIMIT', TRIM_STEP) < TRIM_STEP / 2
  if is_short then
    redis.call('XTRIM', KEYS.history, by, bound)
  end
  return is_short
end

local function note_gap(cause)
  local time = redis.pcall('TIME')
  redis.pcall('HSET', KEYS.controls, 'history:gap', cause .. ' ' .. (time[1] or ''))
end

-- Deletes the older half, or all of a short history. So each script on a full Redis frees more than it has added.
local function give_up_memory()
  local length = redis.call('XLEN', KEYS.history)
  if length > TRIM_STEP then
    redis.call('XTRIM', KEYS.history, 'MAXLEN', '~', math.floor(length / 2), 'LIMIT', FULL_TRIM_STEP)
  elseif length > 0 then
    redis.call('UNLINK', KEYS.history)
  end
  if length > 0 then
    note_gap('full')
  end
end

local function trim_history()
  if not history then
    return
  end
  if history.is_full and not pcall(give_up_memory) and redis.pcall('UNLINK', KEYS.history) == 1 then
    note_gap('full')
  end
  if history.has_events then
    local now = not history.is_refused and tonumber(string.match(history.last_id, '^%d+'))
    if not (now and pcall(trim_to, history.limit, now)) then
      note_gap('refused')
    end
  end
end
