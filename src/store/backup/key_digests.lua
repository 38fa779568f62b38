-- Finds the keys under which entries were offered. ARGV.entries are pairs of a score and an entry's id.
-- Returns the digest of each one's key, or ''. O(log^2 n) an entry. Changes nothing.

local digests = {}
for i = ARG.entries, #ARGV, 2 do
  digests[#digests + 1] = index_row(ARGV[i + 1], ARGV[i]) or ''
end
return digests
