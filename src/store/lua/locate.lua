-- Finds pending entries by ticket or key. Needs binary_search.lua.

-- The member of KEYS[key] that has this score and begins with `start`, or nil.
local function find(key, score, start)
  local _, member = find_rank(key, score, start)
  if member and string.sub(member, 1, #start) == start then
    return member
  end
end

-- The pending member and its score. `id` is the start of a member or, with an empty `score`, a key's
-- digest. Java's transfers do not clean the key index, so a row is checked against the pending set.
local function locate(score, id)
  if score == '' then
    score = redis.call('ZSCORE', KEYS.key_index, id)
    id = '\7' .. string.sub(id, 1, 7)
  end
  return score and find(KEY.pending, score, id), score
end

-- The index's row for a pending member, if it was offered by key.
local function index_row(member, score)
  if string.byte(member) == 7 and redis.call('ZCARD', KEYS.key_index) > 0 then
    return find(KEY.key_index, score, string.sub(member, 2, 8))
  end
end
