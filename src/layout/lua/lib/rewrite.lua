-- Replaces a pending entry that only one generation of Redisson can read by one in our layout, with
-- the same payload and score. Returns the new member, or nil. Needs entry.lua and pending.lua.
local function rewrite(member, score)
  local header = header_size(member)
  if not header or (header == 16 and string.byte(member) == 7) then
    return nil
  end
  local id = string.gsub(string.sub(redis.sha1hex(member), 1, 14), '..', function(pair)
    return string.char(tonumber(pair, 16))
  end)
  local renewed = '\7' .. id .. string.sub(member, header - 7)
  if redis.call('ZADD', KEYS[2], 'NX', score, renewed) == 1 then
    redis.call('ZREM', KEYS[2], member)
    return renewed
  end
end

