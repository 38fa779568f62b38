-- Removes elements of a list by position, for which Redis has no command: they are overwritten with a
-- marker, and then LREM removes the markers.

-- The marker. No script leaves one in a list.
local TO_REMOVE = 'rs1:gone'

-- Trims the first `prefix` elements of KEYS[key], and then removes `head_marks` markers counting from
-- the head and `tail_marks` from the tail. Each LREM stops at its last marker, so it skips the middle.
local function remove_marked(key, prefix, head_marks, tail_marks)
  if prefix > 0 then
    redis.call('LTRIM', KEYS[key], prefix, '-1')
  end
  if head_marks > 0 then
    redis.call('LREM', KEYS[key], head_marks, TO_REMOVE)
  end
  if tail_marks > 0 then
    redis.call('LREM', KEYS[key], -tail_marks, TO_REMOVE)
  end
end

-- Removes the elements of KEYS[key] at `positions`, which are distinct. Returns the cost: how many
-- elements the two LREMs had to pass.
local function remove_positions(key, positions)
  local length, is_chosen = redis.call('LLEN', KEYS[key]), {}
  for _, position in ipairs(positions) do
    is_chosen[position] = true
  end
  local prefix = 0
  while is_chosen[prefix] do
    prefix = prefix + 1
  end

  local head_marks, head_depth, tail_marks, tail_depth = 0, 0, 0, 0
  for _, position in ipairs(positions) do
    if position >= prefix then
      redis.call('LSET', KEYS[key], position, TO_REMOVE)
      if position < length / 2 then
        head_marks, head_depth = head_marks + 1, math.max(head_depth, position - prefix)
      else
        tail_marks, tail_depth = tail_marks + 1, math.max(tail_depth, length - position)
      end
    end
  end
  remove_marked(key, prefix, head_marks, tail_marks)
  return head_depth + tail_depth
end
