-- Notes since when each ready value has been waiting, since a payload has no room for that.
--
-- Values are numbered in the order in which they reach the tail of KEYS.ready, so the list's length tells the
-- number of its head, whoever has popped. KEYS.ready_notes has runs of notes, each by the number of its last value.
-- A run is a header, and then a note for each of its values or one for all. A note is the value's check (8 hex digits),
-- a kind, and a time in ms (11 hex digits). A removal shifts the numbers, so whoever uses a note compares the check.
--
-- Java pushes without a note. Its values are *unseen* until a script finds them behind the last noted one.
-- The notes are only hints, so no fault in them fails a script.

-- The number of the run's last value, its count of values, and that value's check. Then, as of the run's last change:
-- the highest number that has a deadline, and the number and the check of the list's head.
local RUN_HEADER, RUN_HEADER_SIZE, NOTE_SIZE, RUN_VALUES = '>ddc8ddc8', 48, 20, 64
-- The kinds: the time is the value's deadline, or when it was pushed.
local DEADLINE, PUSHED = 'd', 'e'
-- In place of a check and a kind: the value was waiting by that time, and maybe for longer.
local AT_LATEST = '?????????'
-- In place of the last value's check: the list has been empty since.
local EMPTIED = '........'
-- A larger batch gets one note for all, since a note for each would slow a drain by a third.
local NOTED_VALUES = 128
-- How far from the tail the last noted value is looked for.
local MOST_UNSEEN, MOST_UNSEEN_BYTES = 5000, 4194304

-- `notes::check` derives the same.
local function check_of(payload)
  local ends = #payload <= 2048 and payload or string.sub(payload, 1, 1024) .. string.sub(payload, -1024)
  return string.sub(redis.sha1hex(ends), 1, 8)
end

local function check_at(position)
  local payload = redis.call('LINDEX', KEYS.ready, position)
  return payload and check_of(payload) or EMPTIED
end

local function make_note(start, time)
  return string.format('%s%011x', start, math.min(math.ceil(time), 2 ^ 44 - 1))
end

-- Reads the last run, with its header.
local function last_notes()
  local run = redis.call('ZRANGE', KEYS.ready_notes, '-1', '-1')[1]
  local notes = { run = run, last = 0, count = 0, check = EMPTIED, last_deadline = -math.huge }
  if run then
    notes.last, notes.count, notes.check, notes.last_deadline, notes.head, notes.head_check = struct.unpack(RUN_HEADER, run)
  end
  return notes
end

-- How many of the list's first `length` values stand behind the last noted one: all, if that is not found.
local function count_unseen(notes, length, added)
  local passed, bytes = 0, 0
  while notes.check ~= EMPTIED and passed < length do
    if passed >= MOST_UNSEEN or bytes >= MOST_UNSEEN_BYTES then
      -- If the head has stayed, all growth is new values.
      local growth = length - (notes.last - notes.head + 1)
      return growth >= passed and check_at('0') == notes.head_check and growth or length
    end
    local count = math.min(passed + 1, 8, length - passed)
    local values = redis.call('LRANGE', KEYS.ready, -added - passed - count, -added - passed - 1)
    for i = #values, 1, -1 do
      if check_of(values[i]) == notes.check then
        return passed + #values - i
      end
      bytes = bytes + #values[i]
    end
    passed = passed + count
  end
  return length
end

-- Adds `text`, which has a note for each of `count` values or one for all. `check` is that of the last value.
local function add_notes(notes, count, text, check)
  if count > 1 and count <= RUN_VALUES and #text == NOTE_SIZE then
    text = string.rep(text, count)
  end
  local earlier = notes.run and string.sub(notes.run, RUN_HEADER_SIZE + 1)
  local joins = earlier and (count == 0 or (notes.count + count <= RUN_VALUES and #earlier == notes.count * NOTE_SIZE))
  notes.last, notes.count, notes.check = notes.last + count, joins and notes.count + count or count, check
  notes.head_check = notes.head_check or check_at('0')
  local run = struct.pack(RUN_HEADER, notes.last, notes.count, check, notes.last_deadline, notes.head, notes.head_check)
    .. (joins and earlier .. text or text)
  redis.call('ZADD', KEYS.ready_notes, string.format('%.0f', notes.last), run)
  -- Values that have just left may still be claimed from the inbox, or come back. So their notes stay a little longer.
  redis.call('PEXPIRE', KEYS.ready_notes, check == EMPTIED and '10000' or '604800000')
  if joins then
    redis.call('ZREM', KEYS.ready_notes, notes.run)
  else
    local stale = redis.call('ZCOUNT', KEYS.ready_notes, '0', string.format('%.0f', notes.head - 2 * RUN_VALUES))
    if stale > 0 then
      redis.call('ZREMRANGEBYRANK', KEYS.ready_notes, '0', math.min(stale, 2000) - 1)
    end
  end
  notes.run = run
end

-- Works out `notes.head` from the list as it was before its last `added` values. With `now`, this also notes the
-- unseen values, and otherwise changes nothing.
local function catch_up(notes, added, now)
  notes.length = redis.call('LLEN', KEYS.ready) - added
  local unseen = count_unseen(notes, notes.length, added)
  notes.head, notes.head_check = notes.last + unseen - notes.length + 1, nil
  if now and unseen > 0 then
    add_notes(notes, unseen, make_note(AT_LATEST, now), check_at(-added - 1))
  end
  return notes
end

-- To be called after `payloads` have been pushed onto the tail. `times` has the deadline of each, or is a time by
-- which all were waiting. Without `times`, they have just begun to wait.
local function note_pushed(payloads, now, times)
  pcall(function()
    local notes, count, has_deadlines = catch_up(last_notes(), #payloads, now), #payloads, type(times) == 'table'
    if not has_deadlines and (times or count > NOTED_VALUES) then
      return add_notes(notes, count, make_note(AT_LATEST, times or now), check_of(payloads[count]))
    end
    notes.last_deadline = has_deadlines and notes.last + count or notes.last_deadline
    for first = 1, count, RUN_VALUES do
      local run, check = {}, nil
      for i = first, math.min(first + RUN_VALUES - 1, count) do
        check = check_of(payloads[i])
        run[#run + 1] = has_deadlines and make_note(check .. DEADLINE, times[i]) or make_note(check .. PUSHED, now)
      end
      add_notes(notes, #run, table.concat(run), check)
    end
  end)
end

-- Notes the unseen values, or that the list has emptied.
local function update_notes(now)
  pcall(function()
    if redis.call('EXISTS', KEYS.ready, KEYS.ready_notes) > 0 then
      local notes = catch_up(last_notes(), 0, now)
      if notes.length == 0 and notes.check ~= EMPTIED then
        add_notes(notes, 0, '', EMPTIED)
      end
    end
  end)
end

-- Gives a function that returns the note with a number, or ''.
local function note_reader(notes)
  local run, first, last = nil, 0, -math.huge
  return function(number)
    if number < first or number > last then
      run = number > notes.last - notes.count and notes.run
        or redis.pcall('ZRANGEBYSCORE', KEYS.ready_notes, string.format('%.0f', number), '+inf', 'LIMIT', '0', '1')[1]
      if #(run or '') < RUN_HEADER_SIZE then
        last = -math.huge
        return ''
      end
      local count
      last, count = struct.unpack('>dd', run)
      first = last - count + 1
    end
    if number < first or number > last then
      return ''
    end
    local from = RUN_HEADER_SIZE + (#run == RUN_HEADER_SIZE + NOTE_SIZE and 0 or number - first) * NOTE_SIZE
    return string.sub(run, from + 1, from + NOTE_SIZE)
  end
end
