-- Redis's clock, on which all clients agree.

-- For a server that refuses TIME. `guess` is the client's clock when it sent the request, which may have
-- been long ago. It only starts a search for the last time at which KEYS.clock counts as expired:
-- a few calls, and two more each time that the error doubles.
local function now_by_expiry(guess)
  local function has_passed(time)
    redis.call('SET', KEYS.clock, '', 'PXAT', string.format('%.0f', math.max(time, 1)))
    return redis.call('EXISTS', KEYS.clock) == 0
  end
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS.clock)
  if redis.pcall('SET', KEYS.clock, '', 'PXAT', '1').err then
    -- Before Redis 6.2 nothing else tells the time.
    return guess
  end
  local past, future, stride = guess - 1, guess + 1, 2
  while not has_passed(past) do
    past, future, stride = past - stride, past, stride * 2
  end
  while has_passed(future) do
    past, future, stride = future, future + stride, stride * 2
  end
  while future - past > 1 do
    local middle = math.floor((past + future) / 2)
    if has_passed(middle) then
      past = middle
    else
      future = middle
    end
  end
  redis.call('UNLINK', KEYS.clock)
  return past
end

-- In epoch ms, rounded down. `guess` is the client's clock.
local function redis_now(guess)
  local time = redis.pcall('TIME')
  if time.err then
    return now_by_expiry(guess)
  end
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
