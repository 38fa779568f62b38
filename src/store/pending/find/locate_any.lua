-- Finds the pending entry that a `Locator` names. Needs entry.lua and locate.lua.

-- Returns the member and its score. The arguments are those of `locate`, or the word 'member' and a whole
-- member that a search has read. A repair may have rewritten that one since.
local function locate_any(score, id)
  if score ~= 'member' then
    return locate(score, id)
  end
  local member = id
  score = redis.call('ZSCORE', KEYS.pending, member)
  if not score then
    member = in_our_layout(member)
    score = member and redis.call('ZSCORE', KEYS.pending, member)
  end
  return score and member, score
end
