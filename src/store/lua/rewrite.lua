-- Replaces a pending entry that only one generation of Redisson can read by one in our layout, with
-- the same payload and score. Returns the new member, or nil. Needs entry.lua.
local function rewrite(member, score)
  local renewed = in_our_layout(member)
  if renewed and redis.call('ZADD', KEYS.pending, 'NX', score, renewed) == 1 then
    redis.call('ZREM', KEYS.pending, member)
    return renewed
  end
end
