-- Lets retries be counted apart from leases, with which they share the due set. KEYS.retries has a row
-- for each retry whose time lies ahead. A row whose time has come means nothing, so claims leave it alone.
-- Needs preflight.lua.

local function note_retry(id, time)
  redis.call('ZADD', KEYS.retries, string.format('%.0f', time), id)
end

-- Drops some rows whose time has come, and has the key expire with its last row.
local function tidy_retries(now)
  local past = redis.call('ZCOUNT', KEYS.retries, '0', string.format('%.0f', now))
  if past > 0 then
    redis.call('ZREMRANGEBYRANK', KEYS.retries, '0', math.min(past, 2000) - 1)
  end
  local last = redis.call('ZRANGE', KEYS.retries, '-1', '-1', 'WITHSCORES')[2]
  if last then
    redis.call('PEXPIRE', KEYS.retries, string.format('%.0f', math.max(last - now, 0) + 1000))
  end
end

local function check_retries_allowed()
  redis.call('ZCARD', KEYS.retries)
  check_allowed(KEY.retries, 'ZADD', 'ZREM', 'ZCOUNT', 'ZREMRANGEBYRANK', 'PEXPIRE')
end
