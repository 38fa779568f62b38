-- Takes distinct entries out of the pending set, to cancel them or to deliver them at once.
-- KEYS: those of pending.lua. ARGV: 'cancel' | 'deliver', then (score, id)s as `locate` takes them.
-- Returns how many were still pending.
-- O(log^2 n) an entry, and in Keep mode at most one pass over the order list. A repeat is harmless,
-- but counts none of those that the first call removed.

local deliver, keep = ARGV[1] == 'deliver', keeps_order()
local members, rows, typical = {}, {}, 0
for i = 2, #ARGV, 2 do
  local member, score = locate(ARGV[i], ARGV[i + 1])
  if member and (not deliver or header_size(member)) then
    members[#members + 1], typical = member, tonumber(score)
    rows[#rows + 1] = index_row(member, score)
  end
end
if #members == 0 then
  return 0
end

if deliver then
  -- Removes nothing: see transfer.lua.
  redis.call('ZREMRANGEBYRANK', KEYS[2], '1', '0')
  for _, member in ipairs(members) do
    redis.call('RPUSH', KEYS[1], string.sub(member, header_size(member) + 1))
  end
end
redis.call('ZREM', KEYS[2], unpack(members))
if #rows > 0 then
  redis.call('ZREM', KEYS[5], unpack(rows))
end
if keep then
  unlist(members, typical)
end
return #members
