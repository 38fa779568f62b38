-- Reads one batch of the copies that the source of a move keeps. They end with the last parcel packed.
-- KEYS: outbox, its label, the copies. ARGV: the series, the first number wanted, most parcels.
-- Returns the first number from there on that has a copy, and the parcels from that up to the outbox's
-- batch; or nil if the series has ended. O(step). Changes nothing.

local series, first, next_number = unpack(redis.call('HMGET', KEYS[2], 'series', 'first', 'next'))
if series ~= ARGV[1] or not first then
  return nil
end
local oldest = next_number - redis.call('LLEN', KEYS[3]) / 4
local from = math.min(math.max(tonumber(ARGV[2]), oldest), tonumber(first))
local most = math.min(tonumber(ARGV[3]), first - from)
local parts = gather_list(3, 4 * (from - oldest), 4 * most, STEP_BYTES)
-- The budget can end within a parcel.
while #parts % 4 > 0 do
  parts[#parts + 1] = redis.call('LINDEX', KEYS[3], 4 * (from - oldest) + #parts)
end
return { from, parts }
