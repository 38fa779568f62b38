-- Stores a batch of keyed entries: at most one is pending for each key.
-- ARGV.offers are groups of four: the key's digest, deadline, entry, and 'keep' | 'replace'.
-- Returns the batch's number and, for each offer, the deadline that was pending before or -1. It ends early,
-- with a shorter reply, once the entries that it has found are large, or would take long to find in the order list.
-- O(log^2 n) an entry; replacing a payload also walks the order list. Safe to repeat.

local replayed = earlier_reply(redis.call('GET', KEYS.receipt))
if replayed then
  return replayed
end

redis.call('LLEN', KEYS.ready)
redis.call('ZCARD', KEYS.key_index)
local keep, previous = keeps_order(), earliest()
-- A first write that adds, so that a full Redis refuses the batch whole.
redis.call('SET', KEYS.receipt, '0', 'NX', 'PX', ARGV.lifetime)
check_allowed(KEY.pending, 'ZADD', 'ZREM', 'ZCOUNT', 'ZRANGE', 'ZSCORE')
check_allowed(KEY.key_index, 'ZREMRANGEBYRANK', 'UNLINK')
if keep then
  check_allowed(KEY.order, 'RPUSH')
  check_order_list_allowed()
end

local reply, replaced, is_replaced, typical = { ARGV.batch }, {}, {}, 0
local function flush()
  if keep then
    remove_from_order_list(replaced, typical)
  end
  replaced, is_replaced = {}, {}
end

local removals, most_removals = 0, math.huge
for i = ARG.offers, #ARGV, 4 do
  if bytes_searched >= STEP_BYTES or removals >= most_removals then
    break
  end
  local digest, deadline, entry = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  local old, score = locate('', digest)
  reply[#reply + 1] = old and whole(tonumber(score)) or '-1'
  if not old or ARGV[i + 3] == 'replace' then
    if is_replaced[entry] then
      flush()
    end
    note_changes({ entry })
    redis.call('ZADD', KEYS.key_index, deadline, digest)
    if redis.call('ZADD', KEYS.pending, deadline, entry) == 1 and keep then
      redis.call('RPUSH', KEYS.order, entry)
    end
    if old == entry then
      record_entry('rescheduled', old, header_size(old), deadline)
    elseif old then
      record_entry('replaced', old, header_size(old), score)
      redis.call('ZREM', KEYS.pending, old)
      replaced[#replaced + 1], is_replaced[old], typical = old, true, tonumber(score)
      removals = removals + 1
      if keep and removals == 1 then
        most_removals = affordable_removals(#old)
      end
    end
  end
end
local stored_reply = store_receipt(table.concat(reply, ' '))
flush()
trim_history()

local first = earliest()
if first then
  announce(ARGV.channel, first, previous)
end
prune_index(first, 4 * #reply)
-- What Java removes by value leaves rows of any deadline. Sampling keeps them a minority.
for probe = 1, 3 * (#reply - 1) do
  local rows = redis.call('ZCARD', KEYS.key_index)
  if rows <= redis.call('ZCARD', KEYS.pending) or bytes_searched >= 2 * STEP_BYTES then
    break
  end
  local rank = tonumber(string.sub(redis.sha1hex(ARGV.batch .. ' ' .. probe), 1, 10), 16) % rows
  local digest = redis.call('ZRANGE', KEYS.key_index, rank, rank)[1]
  if not locate('', digest) then
    redis.call('ZREM', KEYS.key_index, digest)
  end
end
return stored_reply
