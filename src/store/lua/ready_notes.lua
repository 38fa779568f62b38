-- Notes since when each ready value has been waiting, since a payload has no room for that.
--
-- Values are numbered in the order in which they reach the tail of KEYS.ready, so the list's length tells the
-- number of its head, whoever has popped. KEYS.ready_notes has runs of notes, each by the number of its last value.
-- A run is that number, its count of values, the check of its last value, and a note for each value or one for all.
-- A note is a check (8 letters) and a time in ms (12 hex digits). With the check of its value, the time is the
-- value's deadline. Whoever uses such a note compares the checks, since a removal shifts the numbers.
--
-- Java pushes without a note. Its values are *unseen* until a script finds them behind the last noted one.
-- The notes are only hints, so no fault in them fails a script.

local RUN_HEADER, RUN_HEADER_SIZE, NOTE_SIZE, RUN_VALUES = '>ddc8', 24, 20, 64
-- In place of a check. The time is when the value was pushed; or one by which it was waiting, and maybe for longer.
local UNCHECKED, AT_LATEST = '--------', '????????'
-- In place of the last value's check: the list has been empty since.
local EMPTIED = '........'
-- How far from the tail the last noted value is looked for.
local MOST_UNSEEN, MOST_UNSEEN_BYTES = 5000, 4194304
-- How long the notes stay, in ms: after the last push, and after the list has emptied.
local NOTES_LAST, NOTES_LINGER = '604800000', '10000'

-- `notes::check` derives the same.
local function check_of(payload)
  local ends = #payload <= 2048 and payload or string.sub(payload, 1, 1024) .. string.sub(payload, -1024)
  return string.sub(redis.sha1hex(ends), 1, 8)
end

local function make_note(check, time)
  return string.format('%s%012x', check, math.min(math.ceil(time), 2 ^ 47))
end

-- How many of the list's first `length` values stand behind the last one with this check: all, if there is none.
local function count_unseen(check, length, added)
  local passed, bytes = 0, 0
  while check ~= EMPTIED and passed < math.min(length, MOST_UNSEEN) and bytes < MOST_UNSEEN_BYTES do
    local count = math.min(passed + 1, 8, length - passed)
    local values = redis.call('LRANGE', KEYS.ready, -added - passed - count, -added - passed - 1)
    for i = #values, 1, -1 do
      if check_of(values[i]) == check then
        return passed + #values - i
      end
      bytes = bytes + #values[i]
    end
    passed = passed + count
  end
  return length
end

-- Compares the notes with the list as it was before its last `added` values. Changes nothing.
local function survey_notes(run, added)
  local notes = { run = run, last = 0, count = 0, check = EMPTIED, length = redis.call('LLEN', KEYS.ready) - added }
  if run then
    notes.last, notes.count, notes.check = struct.unpack(RUN_HEADER, run)
  end
  notes.unseen = count_unseen(notes.check, notes.length, added)
  notes.head = notes.last + notes.unseen - notes.length + 1
  return notes
end

local function last_run()
  return redis.call('ZRANGE', KEYS.ready_notes, '-1', '-1')[1]
end

-- Adds `text`, which has a note for each of `count` values or one for all. `check` is that of the last value.
local function add_notes(notes, count, text, check)
  if count > 1 and count <= RUN_VALUES and #text == NOTE_SIZE then
    text = string.rep(text, count)
  end
  local earlier = notes.run and string.sub(notes.run, RUN_HEADER_SIZE + 1)
  local joins = earlier and (count == 0 or (notes.count + count <= RUN_VALUES and #earlier == notes.count * NOTE_SIZE))
  notes.last, notes.count, notes.check = notes.last + count, joins and notes.count + count or count, check
  local run = struct.pack(RUN_HEADER, notes.last, notes.count, check) .. (joins and earlier .. text or text)
  redis.call('ZADD', KEYS.ready_notes, string.format('%.0f', notes.last), run)
  redis.call('PEXPIRE', KEYS.ready_notes, check == EMPTIED and NOTES_LINGER or NOTES_LAST)
  if joins then
    redis.call('ZREM', KEYS.ready_notes, notes.run)
  else
    -- Values that have just left may still be claimed from the inbox, or come back.
    local stale = redis.call('ZCOUNT', KEYS.ready_notes, '0', string.format('%.0f', notes.head - 2 * RUN_VALUES))
    if stale > 0 then
      redis.call('ZREMRANGEBYRANK', KEYS.ready_notes, '0', math.min(stale, 2000) - 1)
    end
  end
  notes.run = run
end

local function note_unseen(notes, now, added)
  if notes.unseen > 0 then
    local last = redis.call('LINDEX', KEYS.ready, -added - 1)
    add_notes(notes, notes.unseen, make_note(AT_LATEST, now), check_of(last))
  end
end

-- To be called after `payloads` have been pushed onto the tail. `times` has the deadline of each, or is the latest of those.
-- Without `times`, they count from `now`.
local function note_pushed(payloads, now, times)
  pcall(function()
    local notes = survey_notes(last_run(), #payloads)
    note_unseen(notes, now, #payloads)
    if type(times) ~= 'table' then
      local note = make_note(times and AT_LATEST or UNCHECKED, times or now)
      return add_notes(notes, #payloads, note, check_of(payloads[#payloads]))
    end
    for first = 1, #payloads, RUN_VALUES do
      local run, check = {}, nil
      for i = first, math.min(first + RUN_VALUES - 1, #payloads) do
        check = check_of(payloads[i])
        run[#run + 1] = make_note(check, times[i])
      end
      add_notes(notes, #run, table.concat(run), check)
    end
  end)
end

-- Notes the unseen values, or that the list has emptied.
local function update_notes(now)
  pcall(function()
    if redis.call('EXISTS', KEYS.ready, KEYS.ready_notes) > 0 then
      local notes = survey_notes(last_run(), 0)
      note_unseen(notes, now, 0)
      if notes.length == 0 and notes.check ~= EMPTIED then
        add_notes(notes, 0, '', EMPTIED)
      end
    end
  end)
end

-- Gives a function that returns the next value's note, or ''. It starts `ahead` values before the head of the list.
-- Nil if there are no notes. With `now`, this first notes the unseen values, and otherwise changes nothing.
local function read_notes(ahead, now)
  local is_read, notes = pcall(function()
    local run = last_run()
    local notes = run and survey_notes(run, 0)
    if notes and now then
      note_unseen(notes, now, 0)
    end
    return notes
  end)
  if not (is_read and notes) then
    return nil
  end
  local number, run, last, count = notes.head - ahead - 1, nil, -math.huge, 0
  return function()
    number = number + 1
    if number > last then
      run = number > notes.last - notes.count and notes.run
        or redis.pcall('ZRANGEBYSCORE', KEYS.ready_notes, string.format('%.0f', number), '+inf', 'LIMIT', '0', '1')[1]
      if number > notes.last or #(run or '') < RUN_HEADER_SIZE then
        return ''
      end
      last, count = struct.unpack(RUN_HEADER, run)
    end
    local place = #run == RUN_HEADER_SIZE + NOTE_SIZE and 0 or math.max(0, number - (last - count) - 1)
    local from = RUN_HEADER_SIZE + place * NOTE_SIZE
    return string.sub(run, from + 1, from + NOTE_SIZE)
  end
end
