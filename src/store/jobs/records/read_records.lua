-- Reads the records of the jobs with ARGV.ids, and ends early at large ones.
-- Returns a record or nil for each id that it has come to. O(step). Changes nothing.

local records, bytes = {}, 0
while ARG.ids + #records <= #ARGV and bytes < STEP_BYTES do
  local record = redis.call('HGET', KEYS.jobs, ARGV[ARG.ids + #records])
  records[#records + 1], bytes = record, bytes + #(record or '')
end
return records
