-- Reads one step of the ready list from its tail, where takes do not shift the positions. It passes over
-- the last ARGV.passed values, and returns those that contain all of ARGV.clues. O(step). Changes nothing.

local top = redis.call('LLEN', KEYS.ready) - tonumber(ARGV.passed)
local values = read_backward(KEY.ready, top, STEP_ITEMS)
local clues, found = { unpack(ARGV, ARG.clues) }, {}
for _, value in ipairs(values) do
  if contains_all(value, clues) then
    found[#found + 1] = value
  end
end
return ScanStep { read = #values, found = found }
