-- A parcel is one value of any state, on its way to another queue. It is four strings:
--   'p', deadline, the digest of its key or '', entry     pending
--   'r', '', '', payload                                   ready
--   't', time, id, record                                  waiting for a retry
--   'd', time, id, record                                  a dead letter
--   'x', score, '', member                                 junk that was set aside
-- KEYS: those of pending.lua, then these. Needs need.lua.

local JUNK, JOBS, DUE, DEAD, RETRIES = 8, 9, 10, 11, 12

-- Fails if one of the keys has the wrong type.
local function check_types()
  redis.call('LLEN', KEYS[1])
  redis.call('HLEN', KEYS[JOBS])
  for _, key in ipairs({ 2, 5, JUNK, DUE, DEAD, RETRIES }) do
    redis.call('ZCARD', KEYS[key])
  end
end

