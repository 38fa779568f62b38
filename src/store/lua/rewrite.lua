-- Replaces a pending entry that only one generation of Redisson can read by one in our layout, with
-- the same payload and score. Returns the new member, or nil. Needs entry.lua and pending.lua.
local function rewrite(member, score)
  local renewed = in_our_layout(member)
  if renewed and redis.call('ZADD', KEYS[2], 'NX', score, renewed) == 1 then
    redis.call('ZREM', KEYS[2], member)
    return renewed
  end
end

