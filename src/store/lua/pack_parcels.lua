-- Takes one batch of values out of the queue and into its outbox, where no consumer sees them. While
-- the outbox holds a batch, it gives that one again.
-- KEYS: those of parcel.lua, inbox, outbox, the outbox's label, those of room.lua.
-- ARGV: now, most parcels, the caller's series, the lowest number for it, the target's identity, the
-- target in words, and the score and id in the due set after which to go on.
-- Returns the batch's series, first number, target's identity and words, and parcels; that score
-- and id for next time; and 1 if more may be left. O(log n) a parcel. Safe to repeat.

local INBOX, OUTBOX, LABEL = 13, 14, 15
local UNHELD = string.rep('\0', 16)
-- The last job that was found held. A rank would slip as workers ack.
local passed = { ARGV[7], ARGV[8] }
local function rank_after_passed()
  return (seek(DUE, passed[1], passed[2] .. '\0'))
end

local label = redis.call('HMGET', KEYS[LABEL], 'series', 'first', 'target', 'words', 'next')
if redis.call('LLEN', KEYS[OUTBOX]) > 0 then
  local parcels = redis.call('LRANGE', KEYS[OUTBOX], '0', '-1')
  return { label[1] or '', label[2] or '0', label[3] or '', label[4] or '', parcels, passed, 1 }
end

check_types()
local keep, room = keeps_order(), read_room()
local parcels, left, budget = {}, tonumber(ARGV[2]), STEP_BYTES
local function pack(kind, score, name, body)
  for _, part in ipairs({ kind, score, name, body }) do
    parcels[#parcels + 1] = part
  end
  left, budget = left - 1, budget - #body
end

-- All is read before anything is written. The ready values come first, as they are the oldest.
local taken = {}
for _, list in ipairs({ INBOX, 1 }) do
  local payloads = gather_list(list, 0, left, budget)
  for _, payload in ipairs(payloads) do
    pack('r', '', '', payload)
  end
  taken[list] = #payloads
end

-- From the head of the order list, which then needs no search, and keeps its order in the target.
local listed = keep and gather_list(3, 0, left, budget) or {}
local entries, is_packed, rows = {}, {}, {}
for _, entry in ipairs(#listed > 0 and listed or (gather_set(2, 0, left, budget))) do
  local score = not is_packed[entry] and redis.call('ZSCORE', KEYS[2], entry)
  if score then
    local row = index_row(entry, score)
    pack('p', score, row or '', entry)
    entries[#entries + 1], rows[#rows + 1], is_packed[entry] = entry, row, true
  end
end

local time = redis.pcall('TIME')
local now = time.err and tonumber(ARGV[1]) or time[1] * 1000
local ids = {}
for _, set in ipairs({ DUE, DEAD }) do
  for _, id in ipairs((gather_set(set, set == DUE and rank_after_passed() or 0, left, budget))) do
    if budget <= 0 then
      break
    end
    local record, score = redis.call('HGET', KEYS[JOBS], id), redis.call('ZSCORE', KEYS[set], id)
    if record and set == DUE and string.sub(record, 1, 16) ~= UNHELD and tonumber(score) >= now then
      -- A worker has it, and will settle it here.
      passed, budget = { score, id }, budget - #record
    else
      ids[#ids + 1] = id
      if record then
        -- Without its fence, a worker whose lease has run out cannot settle it any more.
        pack(set == DUE and 't' or 'd', score, id, #record >= 24 and UNHELD .. string.sub(record, 17) or record)
      end
    end
  end
end

local junk = gather_set(JUNK, 0, left, budget)
for _, member in ipairs(junk) do
  pack('x', redis.call('ZSCORE', KEYS[JUNK], member), '', member)
end

-- A late copy of this call must not use a number again: the target would take its batch for a repeat.
local first = math.max(tonumber(label[5]) or 0, tonumber(ARGV[4]))
if #parcels + #listed + #ids > 0 then
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS[OUTBOX])
  need(1, 'LTRIM')
  need(2, 'ZREM')
  need(JOBS, 'HDEL')
  need(OUTBOX, 'RPUSH')
end
if #parcels > 0 then
  -- A label is given a lifetime once its batch has arrived.
  redis.call('UNLINK', KEYS[LABEL])
  redis.call('HSET', KEYS[LABEL], 'series', ARGV[3], 'first', whole(first), 'next', whole(first + #parcels / 4),
    'target', ARGV[5], 'words', ARGV[6])
  redis.call('RPUSH', KEYS[OUTBOX], unpack(parcels))
end

for list, count in pairs({ [INBOX] = taken[INBOX], [1] = taken[1], [3] = #listed }) do
  if count > 0 then
    redis.call('LTRIM', KEYS[list], count, '-1')
  end
end
add_room(room, taken[INBOX] + taken[1])
for set, members in pairs({ [2] = entries, [5] = rows, [DUE] = ids, [DEAD] = ids, [RETRIES] = ids, [JUNK] = junk }) do
  if #members > 0 then
    redis.call('ZREM', KEYS[set], unpack(members))
  end
end
if #ids > 0 then
  redis.call('HDEL', KEYS[JOBS], unpack(ids))
end

local remaining = redis.call('LLEN', KEYS[1]) + redis.call('LLEN', KEYS[INBOX]) + redis.call('ZCARD', KEYS[2])
  + redis.call('ZCARD', KEYS[DUE]) - rank_after_passed() + redis.call('ZCARD', KEYS[DEAD]) + redis.call('ZCARD', KEYS[JUNK])
return { ARGV[3], whole(first), ARGV[5], ARGV[6], parcels, passed, remaining > 0 and 1 or 0 }
