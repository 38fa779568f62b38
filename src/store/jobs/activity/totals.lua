-- Counts the outcomes of attempts in the hash KEYS.totals, which starts again each day. The counts are only
-- for charts, so no fault in them fails a script.

local function add_to_totals(done, failed)
  if done + failed > 0 then
    pcall(function()
      local totals = redis.call('HMGET', KEYS.totals, 'done', 'failed')
      redis.call('HSET', KEYS.totals, 'done', done + (totals[1] or 0), 'failed', failed + (totals[2] or 0))
      if not totals[1] then
        redis.call('PEXPIRE', KEYS.totals, '86400000')
      end
    end)
  end
end
