-- Redis's clock, on which all clients agree.

-- For a server that refuses TIME. `guess` is the client's clock when it sent the request, which may have
-- been long ago. It only starts a search for the last time at which KEYS[scratch] counts as expired:
-- a few calls, and two more each time that the error doubles.
local function now_by_expiry(scratch, guess)
  local function has_passed(time)
    redis.call('SET', KEYS[scratch], '', 'PXAT', string.format('%.0f', math.max(time, 1)))
    return redis.call('EXISTS', KEYS[scratch]) == 0
  end
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS[scratch])
  if redis.pcall('SET', KEYS[scratch], '', 'PXAT', '1').err then
    -- Before Redis 6.2 nothing else tells the time.
    return guess
  end
  local past, future, reach = guess - 1, guess + 1, 2
  while not has_passed(past) do
    past, future, reach = past - reach, past, reach * 2
  end
  while has_passed(future) do
    past, future, reach = future, future + reach, reach * 2
  end
  while future - past > 1 do
    local middle = math.floor((past + future) / 2)
    if has_passed(middle) then
      past = middle
    else
      future = middle
    end
  end
  redis.call('UNLINK', KEYS[scratch])
  return past
end

-- In epoch ms, rounded down.
local function redis_now(scratch, guess)
  local time = redis.pcall('TIME')
  if time.err then
    return now_by_expiry(scratch, guess)
  end
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

