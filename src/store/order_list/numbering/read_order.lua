-- Reads parts of the order list at one instant, for a client that numbers its elements. `mod.rs` says how.
--
-- The head is read up to the position ARGV.unordered. That grows by the entries that have been promoted since
-- their count was ARGV.promoted, which is '' at first. The tail is read from ARGV.tail_from on, where the client
-- expects ARGV.overlap elements that it knows. ARGV.probes are pairs of a position and a count.
--
-- With a name in ARGV.reader, it leaves that reader's stamp in KEYS.resort_state, and checks the last one,
-- which was ARGV.stamp in ARGV.epoch. A re-sort, a rebuild, and a change to Keep or Drop delete that key. An
-- import changes the epoch, and a Redis that has lost its latest writes has an older stamp. So a stamp that is
-- still there shows that the list has only lost elements, promoted some, or grown at its tail.
--
-- The verdict is 'read', 'changed' if the stamp is gone, 'dropped' in Drop mode, or 'short' or 'long' if the
-- length is not from ARGV.shortest to ARGV.longest. O(step). Safe to repeat.

-- Stamps last at most this many ms from the first one on, so that those of dead readers do not pile up.
local STAMPS_LIFETIME = 6 * 3600 * 1000
-- How many keyed entries it passes in search of one that is not keyed.
local MOST_KEYED = 200
-- In microseconds. The client asks again for the probes that do not fit.
local PROBES_BUDGET = 10000

local is_dropped, promoted = unpack(redis.call('MGET', KEYS.drop_mode, KEYS.sort_mode))
if is_dropped then
  return OrderRead { verdict = 'dropped' }
end
local length = redis.call('LLEN', KEYS.order)
if length < tonumber(ARGV.shortest) or length > tonumber(ARGV.longest) then
  return OrderRead { verdict = length < tonumber(ARGV.shortest) and 'short' or 'long' }
end

-- Returns the epoch of the new stamp, or nil if the user may not write one.
local function leave_stamp(epoch)
  local new_epoch = epoch or ARGV.reader .. ':' .. ARGV.stamp
  -- A first write that removes nothing, so that a full Redis runs the rest.
  redis.pcall('HDEL', KEYS.resort_state, 'rs1:nobody')
  if type(redis.pcall('HSET', KEYS.resort_state, 'epoch', new_epoch, ARGV.reader, ARGV.stamp + 1)) == 'table' then
    return nil
  end
  if not epoch then
    redis.call('PEXPIRE', KEYS.resort_state, STAMPS_LIFETIME)
  end
  return new_epoch
end

local epoch
if ARGV.reader ~= '' then
  local stored = redis.pcall('HMGET', KEYS.resort_state, 'epoch', ARGV.reader)
  if ARGV.epoch ~= '' and (stored[1] ~= ARGV.epoch or (tonumber(stored[2]) or 0) < tonumber(ARGV.stamp)) then
    return OrderRead { verdict = 'changed' }
  end
  epoch = not stored.err and leave_stamp(stored[1])
end

local promoted_count = tonumber(promoted) or 0
local unordered = ARGV.unordered + math.max(0, promoted_count - (tonumber(ARGV.promoted) or promoted_count))
unordered = math.min(unordered, length)
local head_end = math.min(unordered + 1, length)
local head = reverse((read_backward(KEY.order, head_end, STEP_ITEMS)))

-- Reads `most` elements at `from` or, if they are large, as few as `fewest`.
local function read_at(from, fewest, most, budget)
  most = math.min(most, length - from)
  local first = from_nearer_end(from, length)
  -- The whole list is read in this way, so Redis's walks count for more than in one step of a search.
  local depth = 4 * math.min(from, length - from)
  local elements = read_batch(most, budget, function(offset, count)
    return redis.call('LRANGE', KEYS.order, first + offset, first + offset + count - 1)
  end, depth)
  for at = #elements + 1, math.min(fewest, most) do
    elements[at] = redis.call('LINDEX', KEYS.order, first + at - 1)
  end
  return elements
end

local overlap = tonumber(ARGV.overlap)
local tail_from = math.max(unordered, math.min(tonumber(ARGV.tail_from), length - overlap))
-- A keyed entry can leave the list and come back with the same bytes, behind entries that the client has not
-- seen. So only a tail that starts with another entry proves that it skips none.
local starts_keyed = false
if epoch and redis.call('ZCARD', KEYS.key_index) > 0 then
  local function is_keyed(position)
    local member = redis.call('LINDEX', KEYS.order, from_nearer_end(position, length))
    bytes_searched = bytes_searched + #member
    local score = redis.call('ZSCORE', KEYS.pending, member)
    return score and index_row(member, score) ~= nil
  end
  local passable = ARGV.needs_proof == '1' and MOST_KEYED or 0
  starts_keyed = tail_from > unordered and is_keyed(tail_from)
  while starts_keyed and passable > 0 and bytes_searched < STEP_BYTES / 2 do
    tail_from, overlap, passable = tail_from - 1, overlap + 1, passable - 1
    starts_keyed = tail_from > unordered and is_keyed(tail_from)
  end
end
local tail = read_at(tail_from, 2, overlap + STEP_ITEMS, STEP_BYTES)

-- The client cannot number what the probes find unless it has read the whole tail.
local windows, cost, bytes = {}, 0, 0
for i = ARG.probes, tail_from + #tail == length and #ARGV or 0, 2 do
  local count = math.min(tonumber(ARGV[i + 1]), length - unordered)
  local from = math.max(unordered, math.min(tonumber(ARGV[i]), length - count))
  local elements = read_at(from, 2, count, STEP_BYTES - bytes)
  local size = math.min(#(elements[1] or ''), 8192) + 10
  -- In microseconds: reading the elements, and some three walks to their place.
  cost = cost + #elements + 4 + 3 * math.min(from, length - from) * size * 0.000001
  windows[#windows + 1] = Window { from = from, members = elements }
  for _, element in ipairs(elements) do
    bytes = bytes + #element
  end
  if cost >= PROBES_BUDGET or bytes >= STEP_BYTES then
    break
  end
end

local is_in_step = length == redis.call('ZCARD', KEYS.pending) and redis.call('EXISTS', KEYS.rebuild_seen) == 0
return OrderRead {
  verdict = 'read',
  parts = Parts {
    length = length, is_in_step = is_in_step, epoch = epoch, promoted = promoted and promoted_count,
    unordered = unordered, head = Window { from = head_end - #head, members = head },
    tail = Window { from = tail_from, members = tail }, starts_keyed = starts_keyed, probed = windows,
  },
}
