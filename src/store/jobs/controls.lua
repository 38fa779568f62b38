-- The pause and the rate limit, which hold over all workers of a queue. KEYS.controls is their hash:
-- `paused`; the limit, as `count` starts in `period` ms; and `last`, when the last start was scheduled.

-- Starts are evenly spaced. A worker that comes up to this many ms late may make up for that.
local CATCH_UP = 50
-- A worker that is held back asks again this soon, which is how it learns of a change.
local RECHECK = 250

-- How many jobs may start now, and a function to call with the number that did. That function gives
-- the ms for which the next start is held back, or nil if it is not.
local function allowed_starts(now)
  local controls = redis.call('HMGET', KEYS.controls, 'paused', 'count', 'period', 'last')
  if controls[1] then
    return 0, function()
      return RECHECK
    end
  end
  local count, period = tonumber(controls[2]), tonumber(controls[3])
  if not (count and period and count > 0 and period > 0) then
    return math.huge, function() end
  end

  local interval = period / count
  local last = tonumber(controls[4]) or 0
  -- The clock has gone back, as after a failover. Waiting for it would stop all workers.
  if last > now + 1 then
    last = 0
  end
  local first = math.max(last + interval, now - CATCH_UP)
  local allowed = first > now and 0 or math.floor((now - first) / interval) + 1
  return allowed, function(started)
    if started > 0 then
      redis.call('HSET', KEYS.controls, 'last', string.format('%.4f', first + (started - 1) * interval))
    end
    local wait = first + started * interval - now
    if wait > 0 then
      return math.min(math.ceil(wait), RECHECK)
    end
  end
end
