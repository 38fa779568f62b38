-- The second stage of a rebuild: adds one step of the pending members that the first stage has not seen in
-- the order list. It walks from the last deadline to the first and pushes onto the list's head, so that the
-- added members end up in deadline order.
-- It goes on before ARGV.member, which has ARGV.score. An empty score starts at the last deadline.
-- Returns nil if ARGV.run does not hold the lock. O(log^2 n + step). Safe to repeat.

if not keeps_order() then
  return Added { count = 0 }
end
if not holds_lock(ARGV.run) then
  return nil
end
check_allowed(KEY.order, 'LPUSH')
note_new_tail()

local top = ARGV.score == '' and redis.call('ZCARD', KEYS.pending) or find_rank(KEY.pending, ARGV.score, ARGV.member)
local skipped = redis.call('ZCARD', KEYS.pending) - top
local members, more = read_batch(STEP_ITEMS, STEP_BYTES, function(offset, count)
  return redis.call('ZREVRANGE', KEYS.pending, skipped + offset, skipped + offset + count - 1)
end)
local missing = {}
for _, member in ipairs(members) do
  if is_new(member) then
    missing[#missing + 1] = member
  end
end
if #missing > 0 then
  redis.call('LPUSH', KEYS.order, unpack(missing))
end

local last = members[#members]
return Added { count = #missing, cursor = more and { last, redis.call('ZSCORE', KEYS.pending, last) } }
