-- Finds the entry that was offered first or, where the order list cannot tell, is due first.
-- KEYS: those of pending.lua. Returns (member, score), or nil. O(log n). Changes nothing.

local function first_whole(member_at)
  for position = 0, 999 do
    local member = member_at(position)
    if not member then
      return nil
    end
    local score = header_size(member) and redis.call('ZSCORE', KEYS[2], member)
    if score then
      return { member, score }
    end
  end
end

return keeps_order() and not sorts() and first_whole(function(position)
  return redis.call('LINDEX', KEYS[3], position)
end) or first_whole(function(position)
  return redis.call('ZRANGE', KEYS[2], position, position)[1]
end)
