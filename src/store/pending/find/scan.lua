-- Reads one step of the pending set, in deadline order. It goes on after ARGV.member, which has ARGV.score;
-- with an empty member it starts at that score. Since that cursor is no rank, offers and removals between
-- steps make it skip or repeat nothing. For repairs, see scan.rs.
-- ARGV.filter, if given, starts the arguments of a `ValueFilter` for the entries to return.
-- O(log^2 n + step). Changes nothing.

local first, found = find_rank(KEY.pending, ARGV.score, ARGV.member)
if found == ARGV.member then
  first = first + 1
end
local members, more = read_set(KEY.pending, first, math.min(tonumber(ARGV.most), STEP_ITEMS), STEP_BYTES)

local rows = {}
if ARGV.filter then
  local passes = entry_filter(ARG.filter)
  for _, member in ipairs(members) do
    if passes(member) then
      rows[#rows + 1] = member
      rows[#rows + 1] = redis.call('ZSCORE', KEYS.pending, member)
    end
  end
elseif #members > 0 then
  rows = redis.call('ZRANGE', KEYS.pending, first, first + #members - 1, 'WITHSCORES')
end
if not more then
  return Step { rows = rows, exposed = 0 }
end

local last = members[#members]
local score = redis.call('ZSCORE', KEYS.pending, last)
local tie_end = rank_after(KEY.pending, score)
local tied = tie_end - first - #members
-- A repair makes a member's first byte 7, so only a member with a higher first byte moves toward the front.
if tied > 0 and string.byte(redis.call('ZRANGE', KEYS.pending, tie_end - 1, tie_end - 1)[1]) <= 7 then
  tied = 0
end
return Step { rows = rows, cursor = { last, score }, exposed = tied }
