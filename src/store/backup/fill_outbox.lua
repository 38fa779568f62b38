-- Takes one batch of values out of the queue and into its outbox, where no consumer sees them. While
-- the outbox holds a batch, it gives that one again.
-- KEYS: those of parcel.lua, inbox, outbox, the outbox's label, the copies, those of room.lua.
-- ARGV: now, most parcels, the series, an id for the batch, the number of the oldest parcel that needs a
-- copy or '' if none does, and the score and id in the due set after which to go on.
-- Returns the batch's first number, id and parcels; that score and id for next time; and 1 if more may be
-- left. Or nil, if the label is not as the caller thinks. O(log n) a parcel. Safe to repeat.

local INBOX, OUTBOX, LABEL, COPIES = 13, 14, 15, 16
local UNHELD = string.rep('\0', 16)
-- The last job that was found held. A rank would slip as workers ack.
local passed = { ARGV[6], ARGV[7] }
local function rank_after_passed()
  return (seek(DUE, passed[1], passed[2] .. '\0'))
end

local series, first, next_number, batch = unpack(redis.call('HMGET', KEYS[LABEL], 'series', 'first', 'next', 'batch'))
if series ~= ARGV[3] then
  return nil
elseif redis.call('LLEN', KEYS[OUTBOX]) > 0 then
  local parcels = redis.call('LRANGE', KEYS[OUTBOX], '0', '-1')
  return { first, batch, parcels, passed, 1 }
elseif not batch then
  return nil
elseif first ~= next_number then
  -- The outbox has been deleted. If the target lacks that batch, it gets it from the copies.
  redis.call('UNLINK', KEYS[OUTBOX])
  redis.call('HSET', KEYS[LABEL], 'first', next_number)
  return nil
end

local copies_from, copied = tonumber(ARGV[5]), redis.call('LLEN', KEYS[COPIES]) / 4
local needless = math.min(copied, (copies_from or math.huge) - (first - copied))
if needless > 0 then
  redis.call('LTRIM', KEYS[COPIES], 4 * needless, '-1')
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

if #parcels + #listed + #ids > 0 then
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS[OUTBOX])
  need(1, 'LTRIM')
  need(2, 'ZREM')
  need(JOBS, 'HDEL')
  need(OUTBOX, 'RPUSH')
end
if #parcels > 0 then
  redis.call('HSET', KEYS[LABEL], 'next', whole(first + #parcels / 4), 'batch', ARGV[4])
  redis.call('RPUSH', KEYS[OUTBOX], unpack(parcels))
  if copies_from then
    redis.call('RPUSH', KEYS[COPIES], unpack(parcels))
  end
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
return { first, ARGV[4], parcels, passed, remaining > 0 and 1 or 0 }
