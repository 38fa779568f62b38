-- Reads the records of the first of these jobs, and ends early at large ones.
-- KEYS: jobs. ARGV: ids.
-- Returns a record or nil for each id that it has come to. O(step). Changes nothing.

local records, bytes = {}, 0
while #records < #ARGV and bytes < STEP_BYTES do
  local record = redis.call('HGET', KEYS[1], ARGV[#records + 1])
  records[#records + 1], bytes = record, bytes + #(record or '')
end
return records
