-- A packed value is one value of any state, on its way to another queue. It is four strings:
--   'p', deadline, the digest of its key or '', entry     pending
--   'r', '', '', payload                                   ready
--   't', time, id, record                                  waiting for a retry or for its key
--   'd', time, id, record                                  a dead letter
--   'x', score, '', member                                 junk that was set aside

-- Fails if one of the keys has the wrong type.
local function check_types()
  redis.call('LLEN', KEYS.ready)
  redis.call('HLEN', KEYS.jobs)
  for _, key in ipairs({ KEY.pending, KEY.key_index, KEY.junk, KEY.due, KEY.dead, KEY.retries }) do
    redis.call('ZCARD', KEYS[key])
  end
end
