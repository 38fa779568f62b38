-- Gives a claim the notes that have the deadlines of its values. Needs ready_notes.lua.

-- Gives a function that returns the next value's note if that has a deadline, and else ''. It starts at the inbox.
-- The client compares each check with the payload. Nil if none of the waiting values has a deadline.
local function deadline_notes(in_inbox, ready, now)
  local is_read, notes = pcall(last_notes)
  if not is_read or notes.last_deadline <= notes.last - in_inbox - ready or not pcall(catch_up, notes, 0, now) then
    return nil
  end
  local note_at, number, kind = note_reader(notes), notes.head - in_inbox - 1, string.byte(DEADLINE)
  return function()
    number = number + 1
    local note = note_at(number)
    return string.byte(note, 9) == kind and note or ''
  end
end
