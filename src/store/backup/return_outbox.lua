-- Puts the batch in the outbox back into its queue, and forgets the move. KEYS.mark is the queue's own mark
-- of the move's series.
-- Returns how many values the outbox held. O(log n) a value. A repeat is harmless, but counts none.

local parts = redis.call('LRANGE', KEYS.outbox, '0', '-1')
-- Release 0.1 gave a batch back in two steps, and left this mark after the first.
local stored = tonumber(redis.call('GET', KEYS.mark) or '')
local is_back = stored and stored >= (tonumber(redis.call('HGET', KEYS.outbox_label, 'next') or '') or 0)
check_types()
check_allowed(KEY.outbox, 'UNLINK')

-- Removes nothing, and lets a full Redis run the rest.
redis.call('LTRIM', KEYS.ready, '0', '-1')
if #parts > 0 and not is_back then
  store_values(parts, 1, tonumber(ARGV.now), ARGV.channel)
end
redis.call('UNLINK', KEYS.outbox, KEYS.outbox_label, KEYS.copies)
return #parts / 4
