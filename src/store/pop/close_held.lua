-- Returns what is left in a held list to the ready list, and ends the list's lease.
-- KEYS: those of held.lua, those of room.lua.
-- ARGV: those of held.lua, for how many ms to keep the list closed or 0 if no pop into it can be under
-- way, and 'always' | 'if expired'.
-- Returns how many values went back. O(1) a value. A repeat is harmless, but counts none of them again.

local lease_end = redis.call('ZSCORE', KEYS[3], ARGV[2])
if ARGV[5] == 'if expired' and not (lease_end and tonumber(lease_end) <= redis_now(4, tonumber(ARGV[1]))) then
  return 0
end

local length, room = held_length(), read_room()
local count = 0
if length and length > 0 then
  begin_writing()
  need(2, 'SET')
  need(3, 'ZREM')
  count = return_all(room)
end
-- As the first write, this too lets a full Redis run the rest.
redis.call('ZREM', KEYS[3], ARGV[2])
if length and ARGV[4] ~= '0' then
  redis.call('SET', KEYS[2], 'closed', 'PX', ARGV[4])
end
return count
