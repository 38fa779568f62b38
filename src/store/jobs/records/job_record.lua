-- The record of a job: fence (16 bytes), attempts (4), length of the details (4), details, payload. The details
-- are the last error. The byte 255, which no UTF-8 text has, may follow, and then the value's note from
-- ready_notes.lua, an @, and the host that holds the job or has buried it. Both of those may be empty.

-- The fence of a job that nobody holds.
local UNHELD = string.rep('\0', 16)

local function pack_details(last_error, note, host)
  return note == '' and host == '' and last_error or last_error .. '\255' .. note .. '@' .. host
end

local function pack_job(fence, attempts, details, payload)
  return fence .. struct.pack('<I4I4', attempts, #details) .. details .. payload
end

-- Gives fence, attempts, details and payload. A record of another shape is all payload, so that
-- it is neither lost nor in the way.
local function unpack_job(record)
  if #record >= 24 then
    local attempts, size = struct.unpack('<I4I4', record, 17)
    if 24 + size <= #record then
      return string.sub(record, 1, 16), attempts, string.sub(record, 25, 24 + size), string.sub(record, 25 + size)
    end
  end
  return UNHELD, 0, '', record
end

-- Gives the last error, the note and the host.
local function unpack_details(details)
  local at = string.find(details, '\255', 1, true)
  if not at then
    return details, '', ''
  end
  local note, host = string.match(details, '^(%x*)@(.*)', at + 1)
  return string.sub(details, 1, at - 1), note or '', host or ''
end
