-- Finds one pending entry, by a score and an id as `locate` takes them.
-- Returns its member and score, or nil. O(log^2 n). Changes nothing.

local member, score = locate(ARGV.score, ARGV.id)
return member and { member, score }
