-- Order per key. The jobs that have one key form a line, of which only the first may run. Such a job has an id
-- of 22 bytes: a number that grows along its line (8), the key's hash (6), and 8 that make it unique.
-- KEYS.lines has each id by its key's hash, so a line is the rows of one score, first to last.
-- In KEYS.due, a job that waits for its turn has the score inf, and one whose turn has come has 0.
-- Needs preflight.lua.

-- The job's score in KEYS.lines, or false if it has no key.
local function line_of(id)
  return #id == 22 and string.format('%.0f', (struct.unpack('>I6', id, 9)))
end

local function check_lines_allowed()
  redis.call('ZCARD', KEYS.lines)
  check_allowed(KEY.lines, 'ZADD', 'ZREM')
  check_allowed(KEY.due, 'ZSCORE')
end

-- Gives the first job of the line its turn. Returns that job's id, or nil, and whether it was waiting.
local function advance_line(line)
  while true do
    local id = redis.call('ZRANGEBYSCORE', KEYS.lines, line, line, 'LIMIT', '0', '1')[1]
    local time = id and redis.call('ZSCORE', KEYS.due, id)
    if time == 'inf' then
      redis.call('ZADD', KEYS.due, '0', id)
    end
    if time or not id then
      return id, time == 'inf'
    end
    -- The job is gone, as when an older release has cancelled it.
    redis.call('ZREM', KEYS.lines, id)
  end
end

-- Takes jobs out of their lines, if they have any. Says whether another job has got its turn.
local function leave_lines(ids)
  local lined, has_advanced = {}, false
  for i = 1, #ids do
    if #ids[i] == 22 then
      lined[#lined + 1] = ids[i]
    end
  end
  if #lined > 0 then
    redis.call('ZREM', KEYS.lines, unpack(lined))
  end
  for i = 1, #lined do
    local _, was_waiting = advance_line(line_of(lined[i]))
    has_advanced = has_advanced or was_waiting
  end
  return has_advanced
end

-- Puts a job that is in KEYS.due into its line, if it has a key.
local function join_line(id)
  local line = line_of(id)
  if line then
    local former = advance_line(line)
    redis.call('ZADD', KEYS.lines, line, id)
    -- If it has gone to the front, the job that was there loses its turn, unless it has started.
    if advance_line(line) ~= former and former and redis.call('ZSCORE', KEYS.due, former) == '0' then
      redis.call('ZADD', KEYS.due, 'inf', former)
    end
  end
end
