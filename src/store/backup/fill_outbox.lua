-- Takes a batch of up to ARGV.most values out of the queue and into its outbox, where no consumer sees them.
-- The batch gets the id ARGV.batch. While the outbox holds a batch, the script returns that one again.
-- ARGV.copies_from is the number of the oldest value that needs a copy, or '' if none does.
-- Jobs that workers hold are passed over; ARGV.passed_score and ARGV.passed_id name the last of those.
-- Returns nil if the label is not that of ARGV.series, or has to be read again.
-- O(log n) a value. Safe to repeat.

-- Jobs that have a key are older than any other value with that key, so they all go first. One that gets its
-- turn moves to the start of the due set.
local has_lines = redis.call('ZCARD', KEYS.lines) > 0 and redis.call('ZCARD', KEYS.due) > 0
-- The last job that was found held, by its score and id. Its rank changes whenever a worker acks.
local passed = has_lines and { '-inf', '' } or { ARGV.passed_score, ARGV.passed_id }
local function rank_after_passed()
  return (find_rank(KEY.due, passed[1], passed[2] .. '\0'))
end

local series, first, next_number, batch =
  unpack(redis.call('HMGET', KEYS.outbox_label, 'series', 'first', 'next', 'batch'))
if series ~= ARGV.series then
  return nil
elseif redis.call('LLEN', KEYS.outbox) > 0 then
  local parts = redis.call('LRANGE', KEYS.outbox, '0', '-1')
  return Filled { first = first, batch = batch, parts = parts, passed = passed, has_more = true }
elseif not batch then
  return nil
elseif first ~= next_number then
  -- The outbox has been deleted. If the target lacks that batch, it gets it from the copies.
  redis.call('UNLINK', KEYS.outbox)
  redis.call('HSET', KEYS.outbox_label, 'first', next_number)
  return nil
end

local copies_from, copied = tonumber(ARGV.copies_from), redis.call('LLEN', KEYS.copies) / 4
local needless = math.min(copied, (copies_from or math.huge) - (first - copied))
if needless > 0 then
  redis.call('LTRIM', KEYS.copies, 4 * needless, '-1')
end

check_types()
local keep, room = keeps_order(), read_room()
local parts, left, budget = {}, tonumber(ARGV.most), STEP_BYTES
local function pack(kind, score, name, body)
  for _, part in ipairs({ kind, score, name, body }) do
    parts[#parts + 1] = part
  end
  left, budget = left - 1, budget - #body
end

-- All is read before anything is written. The ready values come first, as they are the oldest.
local taken = {}
for _, list in ipairs({ KEY.inbox, KEY.ready }) do
  local payloads = read_list(list, 0, has_lines and 0 or left, budget)
  for _, payload in ipairs(payloads) do
    pack('r', '', '', payload)
  end
  taken[list] = #payloads
end

-- From the head of the order list, which then needs no search, and keeps its order in the target.
local most_pending = has_lines and 0 or left
local listed = keep and read_list(KEY.order, 0, most_pending, budget) or {}
local entries, is_packed, rows = {}, {}, {}
for _, entry in ipairs(#listed > 0 and listed or (read_set(KEY.pending, 0, most_pending, budget))) do
  local score = not is_packed[entry] and redis.call('ZSCORE', KEYS.pending, entry)
  if score then
    local row = index_row(entry, score)
    pack('p', score, row or '', entry)
    entries[#entries + 1], rows[#rows + 1], is_packed[entry] = entry, row, true
  end
end

local time = redis.pcall('TIME')
local now = time.err and tonumber(ARGV.now) or time[1] * 1000
local ids = {}
for _, set in ipairs({ KEY.due, KEY.dead }) do
  for _, id in ipairs((read_set(set, set == KEY.due and rank_after_passed() or 0, left, budget))) do
    if budget <= 0 then
      break
    end
    local record, score = redis.call('HGET', KEYS.jobs, id), redis.call('ZSCORE', KEYS[set], id)
    if record and set == KEY.due and string.sub(record, 1, 16) ~= UNHELD and tonumber(score) >= now then
      if key_of(id) then
        return redis.error_reply('ERR a worker of this queue keeps order per key, which a move would break: '
          .. 'stop the workers of the source, and run the move again')
      end
      -- A worker has it, and will settle it here.
      passed, budget = { score, id }, budget - #record
    else
      ids[#ids + 1] = id
      if record then
        -- Without its fence, a worker whose lease has run out cannot settle it any more.
        pack(set == KEY.due and 't' or 'd', score, id, #record >= 24 and UNHELD .. string.sub(record, 17) or record)
      end
    end
  end
end

local junk = read_set(KEY.junk, 0, left, budget)
for _, member in ipairs(junk) do
  pack('x', redis.call('ZSCORE', KEYS.junk, member), '', member)
end

if #parts + #listed + #ids > 0 then
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('UNLINK', KEYS.outbox)
  check_allowed(KEY.ready, 'LTRIM')
  check_allowed(KEY.pending, 'ZREM')
  check_allowed(KEY.jobs, 'HDEL')
  check_allowed(KEY.outbox, 'RPUSH')
  check_lines_allowed()
end
if #parts > 0 then
  redis.call('HSET', KEYS.outbox_label, 'next', whole(first + #parts / 4), 'batch', ARGV.batch)
  redis.call('RPUSH', KEYS.outbox, unpack(parts))
  if copies_from then
    redis.call('RPUSH', KEYS.copies, unpack(parts))
  end
  for at = 1, history and #parts or 0, 4 do
    record_packed('moved out', unpack(parts, at, at + 3))
  end
  trim_history()
end

taken[KEY.order] = #listed
for list, count in pairs(taken) do
  if count > 0 then
    redis.call('LTRIM', KEYS[list], count, '-1')
  end
end
add_room(room, taken[KEY.inbox] + taken[KEY.ready])
local packed_members = {
  [KEY.pending] = entries, [KEY.key_index] = rows, [KEY.junk] = junk,
  [KEY.due] = ids, [KEY.dead] = ids, [KEY.retries] = ids,
}
for set, members in pairs(packed_members) do
  if #members > 0 then
    redis.call('ZREM', KEYS[set], unpack(members))
  end
end
if #ids > 0 then
  redis.call('HDEL', KEYS.jobs, unpack(ids))
  leave_lines(ids)
end

local remaining = redis.call('LLEN', KEYS.ready) + redis.call('LLEN', KEYS.inbox) + redis.call('ZCARD', KEYS.pending)
  + redis.call('ZCARD', KEYS.due) - rank_after_passed() + redis.call('ZCARD', KEYS.dead) + redis.call('ZCARD', KEYS.junk)
return Filled { first = first, batch = ARGV.batch, parts = parts, passed = passed, has_more = remaining > 0 }
