-- Removes elements of a list by position. Needs pending.lua.

-- Trims the first `prefix` elements, and drops so many markers from each end.
local function drop_marked(key, prefix, head_marks, tail_marks)
  if prefix > 0 then
    redis.call('LTRIM', KEYS[key], prefix, '-1')
  end
  if head_marks > 0 then
    redis.call('LREM', KEYS[key], head_marks, GONE)
  end
  if tail_marks > 0 then
    redis.call('LREM', KEYS[key], -tail_marks, GONE)
  end
end

-- `positions` are distinct. A run at the head is trimmed. The others are overwritten with a marker,
-- which one LREM from each end drops. Returns how many elements those two had to pass.
local function drop_positions(key, positions)
  local length, is_doomed = redis.call('LLEN', KEYS[key]), {}
  for _, position in ipairs(positions) do
    is_doomed[position] = true
  end
  local prefix = 0
  while is_doomed[prefix] do
    prefix = prefix + 1
  end

  local head_marks, head_depth, tail_marks, tail_depth = 0, 0, 0, 0
  for _, position in ipairs(positions) do
    if position >= prefix then
      redis.call('LSET', KEYS[key], position, GONE)
      if position < length / 2 then
        head_marks, head_depth = head_marks + 1, math.max(head_depth, position - prefix)
      else
        tail_marks, tail_depth = tail_marks + 1, math.max(tail_depth, length - position)
      end
    end
  end
  drop_marked(key, prefix, head_marks, tail_marks)
  return head_depth + tail_depth
end

