-- Gives the pending entry that `locate_any` finds a new deadline. Its place in the order list stays.
-- Returns 1, or 0 if it is not pending. O(log^2 n). A repeat by ticket is harmless, but returns 0.

local member, score = locate_any(ARGV.score, ARGV.id)
if not member then
  return 0
end
local row, previous = index_row(member, score), earliest()
note_changes({ member })
redis.call('ZADD', KEYS.pending, ARGV.deadline, member)
if row then
  redis.call('ZADD', KEYS.key_index, ARGV.deadline, row)
end
announce(ARGV.channel, tonumber(ARGV.deadline), previous)
record_entry('rescheduled', member, header_size(member), ARGV.deadline)
trim_history()
return 1
