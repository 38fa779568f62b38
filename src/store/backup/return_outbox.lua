-- Puts the batch in the outbox back into its queue, and forgets the move.
-- KEYS: those of parcel.lua, outbox, its label, the copies, the queue's own mark of the label's series,
-- those of room.lua.
-- ARGV: now, channel.
-- Returns how many parcels the outbox held. O(log n) a parcel. A repeat is harmless, but counts none.

local OUTBOX, LABEL, COPIES, MARK = 13, 14, 15, 16

local parts = redis.call('LRANGE', KEYS[OUTBOX], '0', '-1')
-- Release 0.1 gave a batch back in two steps, and left this mark after the first.
local stored = tonumber(redis.call('GET', KEYS[MARK]) or '')
local is_back = stored and stored >= (tonumber(redis.call('HGET', KEYS[LABEL], 'next') or '') or 0)
check_types()
need(OUTBOX, 'UNLINK')

-- Removes nothing, and lets a full Redis run the rest.
redis.call('LTRIM', KEYS[1], '0', '-1')
if #parts > 0 and not is_back then
  store_parcels(parts, 1, tonumber(ARGV[1]), ARGV[2])
end
redis.call('UNLINK', KEYS[OUTBOX], KEYS[LABEL], KEYS[COPIES])
return #parts / 4
