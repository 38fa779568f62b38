-- Binary search in a sorted set, by score and leading bytes, in O(log^2 n).

-- The bytes that the searches of this script have read. A script ends early once they are many.
local bytes_searched = 0

-- Compares bytes, as Redis does. Lua's own < follows the server's locale.
local function sorts_before(member, start)
  if member ~= start then
    for i = 1, #start do
      local ours, theirs = string.byte(member, i) or -1, string.byte(start, i)
      if ours ~= theirs then
        return ours < theirs
      end
    end
  end
  return false
end

-- The rank in KEYS[key] of the first member with a higher score. Kvrocks refuses a range up to -inf.
local function rank_after(key, score)
  if score == '-inf' then
    return redis.call('ZCARD', KEYS[key]) - redis.call('ZCOUNT', KEYS[key], '(-inf', '+inf')
  end
  return redis.call('ZCOUNT', KEYS[key], '-inf', score)
end

-- The rank in KEYS[key] of the first member at or after (score, start), and that member if it has
-- this score and `start` is not empty.
local function find_rank(key, score, start)
  local low = score == '-inf' and 0 or redis.call('ZCOUNT', KEYS[key], '-inf', '(' .. score)
  local high = start == '' and low or rank_after(key, score)
  local found
  while low < high do
    local middle = math.floor((low + high) / 2)
    local member = redis.call('ZRANGE', KEYS[key], middle, middle)[1]
    bytes_searched = bytes_searched + #member
    if sorts_before(member, start) then
      low = middle + 1
    else
      high, found = middle, member
    end
  end
  return low, found
end
