-- Reads one step of the pending set, in deadline order. The cursor is a member, not a rank, so
-- changes between steps make it skip or repeat nothing.
-- KEYS: those of pending.lua.
-- ARGV: score and member to go on after (an empty member: to start at that score), most entries,
-- and optionally the only payload to return.
-- Returns a flat list of members and scores, and the next cursor as (member, score) or nil at the end.
-- O(log^2 n + step). Changes nothing.

local first, found = seek(2, ARGV[1], ARGV[2])
if found == ARGV[2] and found ~= '' then
  first = first + 1
end
local members, more = gather(math.min(tonumber(ARGV[3]), STEP_ITEMS), STEP_BYTES, function(offset, count)
  return redis.call('ZRANGE', KEYS[2], first + offset, first + offset + count - 1)
end)

local rows = {}
if ARGV[4] then
  for _, member in ipairs(members) do
    if holds(member, ARGV[4]) then
      rows[#rows + 1] = member
      rows[#rows + 1] = redis.call('ZSCORE', KEYS[2], member)
    end
  end
elseif #members > 0 then
  rows = redis.call('ZRANGE', KEYS[2], first, first + #members - 1, 'WITHSCORES')
end
local last = members[#members]
return { rows, more and { last, redis.call('ZSCORE', KEYS[2], last) } }
