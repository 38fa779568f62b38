-- Finds the keys under which entries were offered.
-- KEYS: those of pending.lua. ARGV: (score, the entry's id)s.
-- Returns each one's digest, or ''. O(log^2 n) an entry. Changes nothing.

local digests = {}
for i = 1, #ARGV, 2 do
  digests[#digests + 1] = index_row(ARGV[i + 1], ARGV[i]) or ''
end
return digests
