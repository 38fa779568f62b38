-- Takes entries out of the pending set. ARGV.verb is 'cancel', or 'deliver' to make them ready at once.
-- ARGV.locators are pairs: a score and an id as `locate` takes them, or the word 'member' and a whole
-- member that a scan has read. It ends early at large entries.
-- O(log^2 n) an entry, and in Keep mode at most one pass over the order list. A repeat is harmless,
-- but counts none of those that the first call removed.

-- A repair may have rewritten or rescored the member since it was read.
local function follow(member)
  local score = redis.call('ZSCORE', KEYS.pending, member)
  if not score then
    member = in_our_layout(member)
    score = member and redis.call('ZSCORE', KEYS.pending, member)
  end
  return score and member, score
end

local deliver, keep = ARGV.verb == 'deliver', keeps_order()
local members, is_taken, rows, typical, handled = {}, {}, {}, 0, 0
for i = ARG.locators, #ARGV, 2 do
  if bytes_searched >= STEP_BYTES then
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
  return RemovalStep { count = 0, handled = handled }
end

if keep then
  check_order_list_allowed()
end
if deliver then
  check_allowed(KEY.pending, 'ZREM')
  -- A first write that removes nothing, so that a full Redis runs the rest.
  redis.call('ZREMRANGEBYRANK', KEYS.pending, '1', '0')
  for _, member in ipairs(members) do
    redis.call('RPUSH', KEYS.ready, string.sub(member, header_size(member) + 1))
  end
end
redis.call('ZREM', KEYS.pending, unpack(members))
if #rows > 0 then
  redis.call('ZREM', KEYS.key_index, unpack(rows))
end
if keep then
  remove_from_order_list(members, typical)
end
return RemovalStep { count = #members, handled = handled }
