-- Reads one step of the pending set, in deadline order. The cursor is a member, not a rank, so
-- offers and removals between steps make it skip or repeat nothing. For repairs, see store/scan.rs.
-- KEYS: those of pending.lua.
-- ARGV: score and member to go on after (an empty member: to start at that score), most entries,
-- and optionally a test of sieve.lua for the entries to return.
-- Returns a flat list of members and scores, the next cursor as (member, score) or nil at the end, and
-- how many members follow the cursor with its score, if a repair could move one of them behind it.
-- O(log^2 n + step). Changes nothing.

local first, found = seek(2, ARGV[1], ARGV[2])
if found == ARGV[2] then
  first = first + 1
end
local members, more = gather_set(2, first, math.min(tonumber(ARGV[3]), STEP_ITEMS), STEP_BYTES)

local rows = {}
if ARGV[4] then
  local passes = entry_sieve(4)
  for _, member in ipairs(members) do
    if passes(member) then
      rows[#rows + 1] = member
      rows[#rows + 1] = redis.call('ZSCORE', KEYS[2], member)
    end
  end
elseif #members > 0 then
  rows = redis.call('ZRANGE', KEYS[2], first, first + #members - 1, 'WITHSCORES')
end
if not more then
  return { rows, false, 0 }
end

local last = members[#members]
local score = redis.call('ZSCORE', KEYS[2], last)
local tie_end = rank_after(2, score)
local tied = tie_end - first - #members
-- A rewritten member starts with 7, so only one that starts with more moves toward the front.
if tied > 0 and string.byte(redis.call('ZRANGE', KEYS[2], tie_end - 1, tie_end - 1)[1]) <= 7 then
  tied = 0
end
return { rows, { last, score }, tied }
