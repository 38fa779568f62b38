-- KEYS[6] holds the hashes of the members that a rebuild has seen in the order list, and the name of
-- that run. So it is a lock too: two runs at once would each add every missing member.

-- With `starting`, takes the lock if it is free. It lapses soon after its run dies.
local function holds_lock(run, starting)
  if starting and redis.call('EXISTS', KEYS[6]) == 0 then
    redis.call('SADD', KEYS[6], run)
  end
  return redis.call('SISMEMBER', KEYS[6], run) == 1 and redis.call('EXPIRE', KEYS[6], '30') == 1
end

local function is_new(member)
  return redis.call('SADD', KEYS[6], redis.sha1hex(member)) == 1
end

-- What was offered since the last step stands at the tail.
local function see_the_tail()
  local passed, fresh = 0, true
  while fresh do
    fresh = false
    for _, member in ipairs(redis.call('LRANGE', KEYS[3], -passed - 16, -passed - 1)) do
      fresh = is_new(member) or fresh
    end
    passed = passed + 16
  end
end

