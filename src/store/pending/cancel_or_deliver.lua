-- Takes entries out of the pending set, to cancel them or to deliver them at once.
-- KEYS: those of pending.lua. ARGV: 'cancel' | 'deliver', then (score, id)s as `locate` takes them,
-- or the word 'member' and a whole member that a scan has read.
-- Returns how many were still pending, and how many it has come to: it ends early at large entries.
-- O(log^2 n) an entry, and in Keep mode at most one pass over the order list. A repeat is harmless,
-- but counts none of those that the first call removed.

-- A repair may have rewritten or rescored the member since it was read.
local function follow(member)
  local score = redis.call('ZSCORE', KEYS[2], member)
  if not score then
    member = in_our_layout(member)
    score = member and redis.call('ZSCORE', KEYS[2], member)
  end
  return score and member, score
end

local deliver, keep = ARGV[1] == 'deliver', keeps_order()
local members, is_taken, rows, typical, handled = {}, {}, {}, 0, 0
for i = 2, #ARGV, 2 do
  if bytes_sought >= STEP_BYTES then
    break
  end
  handled = handled + 1
  local member, score
  if ARGV[i] == 'member' then
    member, score = follow(ARGV[i + 1])
  else
    member, score = locate(ARGV[i], ARGV[i + 1])
  end
  if member and not is_taken[member] and (not deliver or header_size(member)) then
    members[#members + 1], is_taken[member], typical = member, true, tonumber(score)
    rows[#rows + 1] = index_row(member, score)
  end
end
if #members == 0 then
  return { 0, handled }
end

if keep then
  need_unlist()
end
if deliver then
  need(2, 'ZREM')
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
return { #members, handled }
