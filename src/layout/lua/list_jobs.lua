-- Reads one step of the due set or the dead set, in time order.
-- KEYS: those of job.lua. ARGV: 'due' | 'dead', score and id to go on after, most jobs.
-- Returns (id, score, attempts, last error, payload)s. O(log^2 n + step). Changes nothing.

local set = ARGV[1] == 'due' and 4 or 5
local first, found = seek(set, ARGV[2], ARGV[3])
if found == ARGV[3] then
  first = first + 1
end

local rows, bytes = {}, 0
local last = first + math.min(tonumber(ARGV[4]), STEP_ITEMS) - 1
local scored = redis.call('ZRANGE', KEYS[set], first, last, 'WITHSCORES')
for i = 1, #scored, 2 do
  local record = redis.call('HGET', KEYS[3], scored[i])
  if record then
    local _, attempts, last_error, payload = unpack_job(record)
    rows[#rows + 1] = { scored[i], scored[i + 1], attempts, last_error, payload }
    bytes = bytes + #record
  end
  if bytes >= STEP_BYTES then
    break
  end
end
return rows
