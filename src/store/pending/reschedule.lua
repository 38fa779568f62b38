-- Gives one pending entry a new deadline. Its place in the order list stays.
-- KEYS: those of pending.lua. ARGV: score and id as `locate` takes them, the new deadline, channel.
-- Returns 1, or 0 if it is not pending. O(log^2 n). A repeat by ticket is harmless, but returns 0.

local member, score = locate(ARGV[1], ARGV[2])
if not member then
  return 0
end
local row, previous = index_row(member, score), earliest()
note_changes({ member })
redis.call('ZADD', KEYS[2], ARGV[3], member)
if row then
  redis.call('ZADD', KEYS[5], ARGV[3], row)
end
announce(ARGV[4], tonumber(ARGV[3]), previous)
return 1
