-- KEYS[8] holds the hashes of the members that a rebuild has seen in the order list, and the name of
-- that run. So it is a lock too: two runs at once would each add every missing member.
-- Needs gather.lua and need.lua.

-- With `starting`, takes the lock if it is free. It lapses soon after its run dies.
local function holds_lock(run, starting)
  need(8, 'EXPIRE', 'UNLINK')
  if starting and redis.call('EXISTS', KEYS[8]) == 0 then
    redis.call('SADD', KEYS[8], run)
    -- A re-sort could not follow what a rebuild changes, so this ends it.
    redis.call('UNLINK', KEYS[7])
  end
  return redis.call('SISMEMBER', KEYS[8], run) == 1 and redis.call('EXPIRE', KEYS[8], '30') == 1
end

local function is_new(member)
  return redis.call('SADD', KEYS[8], redis.sha1hex(member)) == 1
end

-- What was offered since the last step stands at the tail. A keyed entry that has come back passes for
-- an old one, so this goes on until a whole window is old; dedupe.lua mends what that still misses.
local function see_the_tail()
  local top, fresh = redis.call('LLEN', KEYS[3]), true
  while fresh do
    fresh = false
    local window = gather_backward(3, top, 16)
    for _, member in ipairs(window) do
      fresh = is_new(member) or fresh
    end
    top = top - #window
  end
end

