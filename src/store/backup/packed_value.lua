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

-- Adds an event about one packed value to the history. Needs history.lua, entry.lua and job_record.lua.
local function record_packed(event, kind, score, name, body)
  if kind == 'r' then
    record_values(event, { body })
  elseif kind == 'p' then
    record_entry(event, body, header_size(body), score)
  elseif kind ~= 'x' then
    local _, attempts, _, payload = unpack_job(body)
    record_job(event, name, attempts, payload)
  end
end
