-- Stores a batch of keyed entries: at most one is pending for each key.
-- KEYS: those of pending.lua, receipt.
-- ARGV: batch number, receipt lifetime, channel, then (digest, deadline, entry, 'keep' | 'replace')s.
-- Returns the batch number and, for each offer, the deadline that was pending before or -1. It ends early,
-- with a shorter reply, once the entries that it has found are large.
-- O(log^2 n) an entry; replacing a payload also walks the order list. Safe to repeat.

local replayed = replay(redis.call('GET', KEYS[8]))
if replayed then
  return replayed
end

redis.call('LLEN', KEYS[1])
redis.call('ZCARD', KEYS[5])
local keep, previous = keeps_order(), earliest()
-- A first write that adds, so that a full Redis refuses the batch whole.
redis.call('SET', KEYS[8], '0', 'NX', 'PX', ARGV[2])
need(2, 'ZADD', 'ZREM', 'ZCOUNT', 'ZRANGE', 'ZSCORE')
need(5, 'ZREMRANGEBYRANK', 'UNLINK')
if keep then
  need(3, 'RPUSH')
  need_unlist()
end

local reply, replaced, is_replaced, typical = { ARGV[1] }, {}, {}, 0
local function flush()
  if keep then
    unlist(replaced, typical)
  end
  replaced, is_replaced = {}, {}
end

for i = 4, #ARGV, 4 do
  if bytes_sought >= STEP_BYTES then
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
    redis.call('ZADD', KEYS[5], deadline, digest)
    if redis.call('ZADD', KEYS[2], deadline, entry) == 1 and keep then
      redis.call('RPUSH', KEYS[3], entry)
    end
    if old and old ~= entry then
      redis.call('ZREM', KEYS[2], old)
      replaced[#replaced + 1], is_replaced[old], typical = old, true, tonumber(score)
    end
  end
end
local signed = sign(table.concat(reply, ' '))
flush()

local first = earliest()
if first then
  announce(ARGV[3], first, previous)
end
prune_index(first, 4 * #reply)
-- What Java removes by value leaves rows of any deadline. Sampling keeps them a minority.
for probe = 1, 3 * (#reply - 1) do
  local rows = redis.call('ZCARD', KEYS[5])
  if rows <= redis.call('ZCARD', KEYS[2]) or bytes_sought >= 2 * STEP_BYTES then
    break
  end
  local rank = tonumber(string.sub(redis.sha1hex(ARGV[1] .. ' ' .. probe), 1, 10), 16) % rows
  local digest = redis.call('ZRANGE', KEYS[5], rank, rank)[1]
  if not locate('', digest) then
    redis.call('ZREM', KEYS[5], digest)
  end
end
return signed
