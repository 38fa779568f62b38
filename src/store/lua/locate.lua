-- Finds pending entries by ticket or key. Needs pending.lua and seek.lua.

local function find(key, score, start)
  local _, member = seek(key, score, start)
  if member and string.sub(member, 1, #start) == start then
    return member
  end
end

-- The pending member and its score. `id` is the start of a member or, with an empty `score`, a
-- key's digest. Java leaves the index behind, so its word is checked against the pending set.
local function locate(score, id)
  if score == '' then
    score = redis.call('ZSCORE', KEYS[5], id)
    id = '\7' .. string.sub(id, 1, 7)
  end
  return score and find(2, score, id), score
end

-- The index's row for a pending member, if it was offered by key.
local function index_row(member, score)
  if string.byte(member) == 7 and redis.call('ZCARD', KEYS[5]) > 0 then
    return find(5, score, string.sub(member, 2, 8))
  end
end

