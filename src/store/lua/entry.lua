-- Reads pending entries, whose layouts `docs/architecture.md` describes.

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

-- What a repair rewrites an entry of Java's to. Nil for junk, and for one that is in our layout.
-- `entry::lasting_id` derives the same id.
local function in_our_layout(member)
  local header = header_size(member)
  if not header or (header == 16 and string.byte(member) == 7) then
    return nil
  end
  local id = string.gsub(string.sub(redis.sha1hex(member), 1, 14), '..', function(pair)
    return string.char(tonumber(pair, 16))
  end)
  return '\7' .. id .. string.sub(member, header - 7)
end
