-- Takes entries out of the pending set. ARGV.verb is 'cancel', or 'deliver' to make them ready at once.
-- ARGV.locators are groups of three: the pair that `locate_any` takes, and the position at which the entry is
-- expected in the order list, or ''. It ends early at large entries and, if ARGV.is_bounded is 1, at those
-- that take long to find in the order list.
-- Returns four words: the batch's number, the plan's `cost` and `whole_reading`, and a digit for each locator
-- that it has come to, which is 1 if it has taken that entry out.
-- O(log^2 n) an entry, a bounded search, and one pass over the order list. Safe to repeat.

local replayed = earlier_reply(redis.call('GET', KEYS.receipt))
if replayed then
  return replayed
end

local deliver, keep = ARGV.verb == 'deliver', keeps_order()
-- All but `outcomes` have an item for each member. `turns` has the number of its locator.
local outcomes, members, scores, guesses, turns, is_taken = {}, {}, {}, {}, {}, {}
for i = ARG.locators, #ARGV, 3 do
  if bytes_searched >= STEP_BYTES then
    break
  end
  local member, score = locate_any(ARGV[i], ARGV[i + 1])
  local is_found = member and not is_taken[member] and (not deliver or header_size(member))
  outcomes[#outcomes + 1] = is_found and '1' or '0'
  if is_found then
    local at = #members + 1
    members[at], scores[at], guesses[at], turns[at], is_taken[member] = member, score, tonumber(ARGV[i + 2]), #outcomes, true
  end
end

local plan, handled = { count = #members, cost = 0, whole_reading = 0 }, #outcomes
if keep and #members > 0 then
  -- Where all offers have one delay, an entry's rank by deadline is close to its position.
  local function rank(i)
    return rank_after(KEY.pending, scores[i]) - 1
  end
  check_order_list_allowed()
  plan = plan_removal(members, {
    deadline = tonumber(scores[1]), guesses = guesses, own_guess = rank, is_bounded = ARGV.is_bounded == '1',
  })
  handled = plan.count < #members and turns[plan.count + 1] - 1 or handled
end
local rows = {}
for i = 1, plan.count do
  rows[#rows + 1] = index_row(members[i], scores[i])
end

if deliver and plan.count > 0 then
  redis.call('LLEN', KEYS.ready)
  check_allowed(KEY.ready, 'RPUSH')
end
check_allowed(KEY.pending, 'ZREM')
-- A first write that removes nothing, so that a full Redis runs the rest.
redis.call('ZREM', KEYS.pending, TO_REMOVE)
-- A batch that finds nothing has a receipt too. A late copy of it could otherwise cancel a later keyed offer.
local digits = table.concat(outcomes, '', 1, handled)
local reply = store_receipt(table.concat({ ARGV.batch, whole(plan.cost), whole(plan.whole_reading), digits }, ' '))
if plan.count == 0 then
  return reply
end
if deliver then
  local payloads = {}
  for i = 1, plan.count do
    payloads[i] = string.sub(members[i], header_size(members[i]) + 1)
  end
  redis.call('RPUSH', KEYS.ready, unpack(payloads))
  note_pushed(payloads, tonumber(ARGV.now))
end
for i = 1, history and plan.count or 0 do
  record_entry(deliver and 'ready' or 'cancelled', members[i], header_size(members[i]), scores[i])
end
trim_history()
redis.call('ZREM', KEYS.pending, unpack(members, 1, plan.count))
if #rows > 0 then
  redis.call('ZREM', KEYS.key_index, unpack(rows))
end
if keep then
  remove_as_planned(plan)
end
return reply
