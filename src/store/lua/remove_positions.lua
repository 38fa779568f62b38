-- Removes elements of a list by position, for which Redis has no command: they are overwritten with a
-- marker, and then LREM removes the markers.

-- The marker. No script leaves one in a list.
local TO_REMOVE = 'rs1:gone'

-- The index by which Redis reaches `position` soonest. Before version 7 it walks from the end that the sign names.
local function from_nearer_end(position, length)
  return position < length / 2 and position or position - length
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
      redis.call('LSET', KEYS[key], from_nearer_end(position, length), TO_REMOVE)
      if position < length / 2 then
        head_marks, head_depth = head_marks + 1, math.max(head_depth, position - prefix)
      else
        tail_marks, tail_depth = tail_marks + 1, math.max(tail_depth, length - position)
      end
    end
  end
  if prefix > 0 then
    redis.call('LTRIM', KEYS[key], prefix, '-1')
  end
  -- Each LREM stops at its last marker, so it skips the middle.
  if head_marks > 0 then
    redis.call('LREM', KEYS[key], head_marks, TO_REMOVE)
  end
  if tail_marks > 0 then
    redis.call('LREM', KEYS[key], -tail_marks, TO_REMOVE)
  end
  return head_depth + tail_depth
end
