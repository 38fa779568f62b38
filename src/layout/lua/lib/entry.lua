-- The bytes before an entry's payload: 17 in Java's layout since 3.21.1, 16 in the older one and
-- in ours. Nil for junk.
local function header_size(member)
  local size = #member
  if size >= 17 and string.byte(member) == 8 and struct.unpack('<I8', member, 10) == size - 17 then
    return 17
  end
  if size >= 16 and struct.unpack('<I8', member, 9) == size - 16 then
    return 16
  end
end

local function holds(member, payload)
  local header = #member - #payload
  return (header == 16 or header == 17)
    and string.sub(member, header + 1) == payload
    and header_size(member) == header
end

