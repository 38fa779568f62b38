-- Reads up to ARGV.most of the copies that the source of a move keeps, which end with the last value packed.
-- It starts at the number ARGV.from, or at the oldest copy if that is later, and stops before the outbox's batch.
-- Returns nil if ARGV.series has ended. O(step). Changes nothing.

local series, first, next_number = unpack(redis.call('HMGET', KEYS.outbox_label, 'series', 'first', 'next'))
if series ~= ARGV.series or not first then
  return nil
end
local oldest = next_number - redis.call('LLEN', KEYS.copies) / 4
local from = math.min(math.max(tonumber(ARGV.from), oldest), tonumber(first))
local most = math.min(tonumber(ARGV.most), first - from)
local parts = read_list(KEY.copies, 4 * (from - oldest), 4 * most, STEP_BYTES)
-- The budget can end within a packed value.
while #parts % 4 > 0 do
  parts[#parts + 1] = redis.call('LINDEX', KEYS.copies, 4 * (from - oldest) + #parts)
end
return CopiesReply { first = from, parts = parts }
