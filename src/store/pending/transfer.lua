-- Moves the entries that are due at ARGV.now to the ready list, in deadline order, and sets junk aside.
-- It reads ARGV.most entries and about ARGV.most_bytes at most.
-- ARGV.caller names the client if other transfer tasks may yield to it, and is else ''.
-- ARGV.limit is a `SearchLimit`: how far to search a Sort queue's order list.
-- ARGV.checks_redis_clock is 1 if entries have to be due by Redis's clock too.
-- ARGV.is_bounded is 1 if it may leave due entries that take long to find in the order list. ARGV.guesses are
-- pairs of a member's first 16 bytes and the position at which it is expected there.
-- O(log n) an entry, a bounded search, and one pass over the order list. Safe to repeat.

-- Milliseconds within which a transfer counts as on time, and for which others learn of it.
local ON_TIME, REMEMBERED = 10, 100
local LARGEST_SAMPLE = 16384
-- A batch of more bytes gets one note for all, as one of many values does, unless the queue has workers or a history.
local NOTED_BYTES = 65536

local now = tonumber(ARGV.now)
local indexed = redis.call('ZCARD', KEYS.key_index) > 0
local is_dropped, is_sorted = unpack(redis.call('MGET', KEYS.drop_mode, KEYS.sort_mode))
local function sort_report(is_cut_short)
  return is_sorted and not is_dropped and SortReport {
    pending = redis.call('ZCARD', KEYS.pending),
    is_cut_short = is_cut_short,
    is_resorting = redis.call('EXISTS', KEYS.resort_changes),
  }
end

-- A fault in the schedules must not stop transfers.
local next_run = redis.pcall('ZRANGEBYSCORE', KEYS.schedule_times, '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
next_run = next_run.err and 0 or next_run[2] and math.min(math.ceil(next_run[2]), 2 ^ 53)

local oldest = earliest()
if ARGV.checks_redis_clock == '1' and oldest and oldest <= now then
  now = math.min(now, redis_now(now))
end
if not oldest or oldest > now then
  if indexed then
    prune_index(oldest, 1000)
  end
  -- Java's offers go on filling the order list in Drop mode.
  if is_dropped and redis.call('EXISTS', KEYS.order) == 1 then
    redis.call('UNLINK', KEYS.order)
  end
  update_notes(now)
  trim_history()
  local on_duty = redis.call('GET', KEYS.on_duty)
  return Transferred {
    now = now, moved = 0, junk = 0, next = oldest and math.ceil(oldest),
    has_punctual_peer = on_duty and on_duty ~= ARGV.caller, sort = sort_report(), next_run = next_run,
  }
end

local keep = keeps_order()
local first = redis.call('ZCOUNT', KEYS.pending, '-inf', '(0')
local all_due = redis.call('ZCOUNT', KEYS.pending, '0', whole(now))
local members = read_set(KEY.pending, first, math.min(tonumber(ARGV.most), all_due), tonumber(ARGV.most_bytes))

local function keep_first(count)
  for i = #members, count + 1, -1 do
    members[i] = nil
  end
end

-- In Sort mode the members are mostly at the head of the order list. If not, only those that a short
-- search finds are moved, and the sorter brings the rest to the head.
local read_count, position_of, plan = #members, nil, nil
local is_at_head = keep and is_sorted and starts_with(members, tonumber(ARGV.most_bytes))
if keep and is_sorted and not is_at_head and ARGV.limit ~= 'whole' then
  local count
  count, position_of = find_first(members, ARGV.limit == 'far')
  keep_first(count)
  if count == 0 then
    return Transferred {
      now = now, moved = 0, junk = 0, first = oldest, next = math.ceil(oldest),
      sort = sort_report(true), next_run = next_run,
    }
  end
elseif keep and not is_at_head then
  local expected_at, guesses = {}, {}
  for i = ARG.guesses, #ARGV, 2 do
    expected_at[ARGV[i]] = tonumber(ARGV[i + 1])
  end
  for i = 1, ARGV.guesses and #members or 0 do
    guesses[i] = expected_at[string.sub(members[i], 1, 16)]
  end
  plan = plan_removal(members, { deadline = now, guesses = guesses, is_bounded = ARGV.is_bounded == '1' })
  keep_first(plan.count)
end

local payloads, moved, bytes, junk = {}, 0, 0, {}
for i = 1, #members do
  local header = header_size(members[i])
  if header then
    moved, bytes = moved + 1, bytes + #members[i]
    payloads[moved] = string.sub(members[i], header + 1)
  else
    junk[#junk + 1] = members[i]
  end
end
-- The deadline of each payload, or of the last member for all.
local deadlines, last_rank = { oldest }, first + #members - 1
if #members > 1 then
  local is_small = moved <= NOTED_VALUES and bytes <= NOTED_BYTES
  if is_small or history or redis.call('EXISTS', KEYS.workers) == 1 then
    local rows, count = redis.call('ZRANGE', KEYS.pending, first, last_rank, 'WITHSCORES'), 0
    for i = 1, #members do
      if #junk == 0 or header_size(members[i]) then
        count = count + 1
        deadlines[count] = tonumber(rows[2 * i])
      end
    end
  else
    deadlines = tonumber(redis.call('ZRANGE', KEYS.pending, last_rank, last_rank, 'WITHSCORES')[2])
  end
end
redis.call('LLEN', KEYS.ready)
if keep then
  check_order_list_allowed()
end
if indexed or not keep then
  check_allowed(KEY.key_index, 'UNLINK')
end
if #junk > 0 then
  check_allowed(KEY.ready, 'RPUSH')
end

-- This removes nothing. As the first write it lets a full Redis run the rest, and it shows that the
-- real removal will be allowed.
redis.call('ZREMRANGEBYRANK', KEYS.pending, '1', '0')
for i = 1, #junk do
  local score = redis.call('ZSCORE', KEYS.pending, junk[i])
  redis.call('ZADD', KEYS.junk, score, junk[i])
end
for i = 1, moved, 1000 do
  redis.call('RPUSH', KEYS.ready, unpack(payloads, i, math.min(i + 999, moved)))
end
redis.call('ZREMRANGEBYRANK', KEYS.pending, first, last_rank)
if moved > 0 then
  note_pushed(payloads, now, deadlines)
end
local recorded = 0
for _, member in ipairs(history and members or {}) do
  local header = header_size(member)
  if header then
    recorded = recorded + 1
    record_entry('ready', member, header, whole(math.ceil(deadlines[recorded])))
  end
end
trim_history()

if is_at_head then
  redis.call('LTRIM', KEYS.order, #members, '-1')
elseif position_of then
  take_out(members, #members, position_of)
elseif plan then
  remove_as_planned(plan)
else
  redis.call('UNLINK', KEYS.order)
end

local following = earliest()
if indexed then
  prune_index(following, #members + 1000)
end
-- Java calls its own script in a loop while a deadline is within 10 ms.
if following and following > now + 10 then
  announce(ARGV.channel, math.floor(following))
end
if ARGV.caller ~= '' and now - oldest <= ON_TIME then
  redis.pcall('SET', KEYS.on_duty, ARGV.caller, 'PX', REMEMBERED)
end
local last = members[#members] or ''
local sample = #last <= LARGEST_SAMPLE and string.byte(last) ~= 7 and last or ''
return Transferred {
  now = now, moved = moved, junk = #junk, first = oldest, next = following and math.ceil(following),
  search = plan and SearchReport { left = all_due - #members, cost = plan.cost, whole_reading = plan.whole_reading },
  sort = sort_report(not plan and #members < read_count), sample = sample, next_run = next_run,
}
