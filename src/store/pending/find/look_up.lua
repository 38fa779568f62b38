-- Finds pending entries. ARGV.locators are pairs, as `locate_any` takes them.
-- Returns for each its member and score, or nil. It ends early at large entries.
-- O(log^2 n) an entry. Changes nothing.

local rows = {}
for i = ARG.locators, #ARGV, 2 do
  if bytes_searched >= STEP_BYTES then
    break
  end
  local member, score = locate_any(ARGV[i], ARGV[i + 1])
  rows[#rows + 1] = member and { member, score } or false
end
return rows
