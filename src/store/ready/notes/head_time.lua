-- Finds since when the first ready value has been waiting. Needs ready_notes.lua.

-- Gives the time in ms or nil, and whether it is exact. If it is not, some value may have waited for longer.
local function head_time()
  local notes = catch_up(last_notes(), 0)
  local note_at = note_reader(notes)
  local function time_of(note)
    return tonumber(string.sub(note, 10), 16)
  end
  -- A value that was pushed at the head has no note, but one behind it may have.
  for position = 0, math.min(notes.length, 4) - 1 do
    local number = notes.head + position
    if string.sub(note_at(number), 1, 9) == AT_LATEST then
      return time_of(note_at(number)), false
    end
    -- Removals put a value's note before its place, and so does a return to the list.
    local check = check_at(position)
    for earlier = number, math.max(1, number - 2 * RUN_VALUES), -1 do
      local note = note_at(earlier)
      if string.sub(note, 1, 8) == check then
        return time_of(note), position == 0
      elseif note == '' then
        break
      end
    end
  end
end
