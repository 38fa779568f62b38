-- Order per key. The jobs that have one key form a line, of which only the first may run. Such a job has an id
-- of 22 bytes: a number that grows along its line (8), the key's hash (6), and 8 that make it unique.
-- KEYS.lines has each id by its key's hash, so a line is the rows of one score, first to last.
-- In KEYS.due, a job that waits for its turn has the score inf, and one whose turn has come has 0.
-- Needs preflight.lua.

-- The hash of the job's key, or false if it has none.
local function key_of(id)
  return #id == 22 and string.sub(id, 9, 14)
end

-- A key's score in KEYS.lines.
local function line_of(key)
  return string.format('%d', (struct.unpack('>I6', key)))
end

-- A function that says whether one of the last `count` jobs of the sorted set KEYS[set] may have a key. It reads
-- them at once if that costs less than `asked` look-ups of a line, and otherwise always says yes.
local function keys_at_end(set, count, asked)
  local is_read, has = count <= 4 * asked, {}
  for _, id in ipairs(is_read and count > 0 and redis.call('ZRANGE', KEYS[set], -count, '-1') or {}) do
    has[key_of(id)] = true
  end
  return function(key)
    return has[key] or not is_read
  end
end

local function check_lines_allowed()
  redis.call('ZCARD', KEYS.lines)
  check_allowed(KEY.lines, 'ZADD', 'ZREM')
  check_allowed(KEY.due, 'ZSCORE', 'ZCOUNT')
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
    if key_of(ids[i]) then
      lined[#lined + 1] = ids[i]
    end
  end
  if #lined == 0 then
    return false
  end
  redis.call('ZREM', KEYS.lines, unpack(lined))
  local may_wait = keys_at_end(KEY.due, redis.call('ZCOUNT', KEYS.due, 'inf', 'inf'), #lined)
  for i = 1, #lined do
    local key = key_of(lined[i])
    if may_wait(key) and select(2, advance_line(line_of(key))) then
      has_advanced = true
    end
  end
  return has_advanced
end

-- Puts a job that is in KEYS.due into its line, if it has a key.
local function join_line(id)
  if key_of(id) then
    local line = line_of(key_of(id))
    local former = advance_line(line)
    redis.call('ZADD', KEYS.lines, line, id)
    -- If it has gone to the front, the job that was there loses its turn, unless it has started.
    if advance_line(line) ~= former and former and redis.call('ZSCORE', KEYS.due, former) == '0' then
      redis.call('ZADD', KEYS.due, 'inf', former)
    end
  end
end
