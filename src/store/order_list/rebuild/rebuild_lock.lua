-- KEYS.rebuild_seen is a set of the hashes of the members that a rebuild has seen in the order list. It
-- also holds the name of that rebuild, its run, and so serves as a lock: two runs at once would each add
-- every missing member. Needs read_batch.lua and preflight.lua.

-- Whether `run` has the lock, which this renews for 30 s. With `starting`, it takes a lock that is free.
local function holds_lock(run, starting)
  check_allowed(KEY.rebuild_seen, 'EXPIRE', 'UNLINK')
  if starting and redis.call('EXISTS', KEYS.rebuild_seen) == 0 then
    redis.call('SADD', KEYS.rebuild_seen, run)
    -- Neither a re-sort nor a reader of read_order.lua could follow what a rebuild changes, so this ends both.
    redis.call('UNLINK', KEYS.resort_changes, KEYS.resort_state)
  end
  return redis.call('SISMEMBER', KEYS.rebuild_seen, run) == 1 and redis.call('EXPIRE', KEYS.rebuild_seen, '30') == 1
end

-- Notes that `member` has been seen in the order list, and says whether this is the first time.
local function is_new(member)
  return redis.call('SADD', KEYS.rebuild_seen, redis.sha1hex(member)) == 1
end

-- Notes the entries that were offered since the last step, or they would be added a second time. They
-- stand at the tail. A keyed entry that is offered again has the bytes of one that was seen, so this reads
-- on until a whole window has been seen. remove_doubles.lua corrects what that still misses.
local function note_new_tail()
  local top, fresh = redis.call('LLEN', KEYS.order), true
  while fresh do
    fresh = false
    local window = read_backward(KEY.order, top, 16)
    for _, member in ipairs(window) do
      fresh = is_new(member) or fresh
    end
    top = top - #window
  end
end
