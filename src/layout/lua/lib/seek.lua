-- Binary search in a sorted set, by score and leading bytes, in O(log^2 n).

-- Lua's own < follows the server's locale.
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

-- The rank in KEYS[key] of the first member at or after (score, start), and that member if it has
-- this score.
local function seek(key, score, start)
  local low = redis.call('ZCOUNT', KEYS[key], '-inf', '(' .. score)
  local high = low + redis.call('ZCOUNT', KEYS[key], score, score)
  local found
  while low < high do
    local middle = math.floor((low + high) / 2)
    local member = redis.call('ZRANGE', KEYS[key], middle, middle)[1]
    if sorts_before(member, start) then
      low = middle + 1
    else
      high, found = middle, member
    end
  end
  return low, found
end

