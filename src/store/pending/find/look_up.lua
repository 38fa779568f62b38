-- Finds one pending entry.
-- KEYS: those of pending.lua. ARGV: score and id, as `locate` takes them.
-- Returns (member, score), or nil. O(log^2 n). Changes nothing.

local member, score = locate(ARGV[1], ARGV[2])
return member and { member, score }
