-- Finds the entry that was offered first or, where the order list cannot tell, is due first.
-- Returns its member and score, or nil. O(log n). Changes nothing.

local function first_whole(member_at)
  for position = 0, 999 do
    local member = member_at(position)
    if not member then
      return nil
    end
    local score = header_size(member) and redis.call('ZSCORE', KEYS.pending, member)
    if score then
      return { member, score }
    end
  end
end

return keeps_order() and not sorts() and first_whole(function(position)
  return redis.call('LINDEX', KEYS.order, position)
end) or first_whole(function(position)
  return redis.call('ZRANGE', KEYS.pending, position, position)[1]
end)
