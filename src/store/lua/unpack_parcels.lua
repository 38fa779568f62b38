-- Stores numbered parcels, each once. What the queue has already, by its id, stays as it is. Where a
-- key is taken, one of the two values stays.
-- KEYS: those of parcel.lua, those of room.lua, the series' mark.
-- ARGV: the first parcel's number, the mark's lifetime in ms, now, channel, 'keep' | 'replace' for a key
-- that is taken, then the parcels.
-- Returns how many were added. O(log n) a parcel; replacing also walks the order list. A repeat adds none.

local mark = tonumber(redis.call('GET', KEYS[#KEYS])) or 0
local first, count = tonumber(ARGV[1]), (#ARGV - 5) / 4
if mark >= first + count then
  -- A write, so that a WAIT after it covers the first attempt too.
  redis.call('PEXPIRE', KEYS[#KEYS], ARGV[2])
  return 0
end

check_types()
local keep, previous, room = keeps_order(), earliest(), read_room()
-- A first write that adds, so that a full Redis refuses the batch whole.
redis.call('SET', KEYS[#KEYS], whole(mark), 'PX', ARGV[2])
need(1, 'RPUSH')
need(2, 'ZADD', 'ZCOUNT', 'ZRANGE', 'ZSCORE')
need(JOBS, 'HSET', 'HGET')
need_retries(RETRIES)
if keep then
  need_unlist()
end

local added, ready, entries, replaced, typical, has_retries = 0, {}, {}, {}, 0, false
for at = 6 + 4 * math.max(0, mark - first), #ARGV, 4 do
  local kind, score, name, body = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  if kind == 'r' then
    ready[#ready + 1] = body
  elseif kind == 'p' then
    local old, old_score
    if name ~= '' then
      old, old_score = locate('', name)
    end
    if old == body and ARGV[5] == 'replace' then
      note_changes({ body })
      redis.call('ZADD', KEYS[2], score, body)
      redis.call('ZADD', KEYS[5], score, name)
      added = added + 1
    elseif (not old or ARGV[5] == 'replace') and redis.call('ZADD', KEYS[2], 'NX', score, body) == 1 then
      entries[#entries + 1] = body
      if name ~= '' then
        redis.call('ZADD', KEYS[5], score, name)
      end
      if old then
        redis.call('ZREM', KEYS[2], old)
        replaced[#replaced + 1], typical = old, tonumber(old_score)
      end
    end
  elseif kind == 'x' then
    added = added + redis.call('ZADD', KEYS[JUNK], 'NX', score, body)
  elseif kind ~= 'n' and not redis.call('HGET', KEYS[JOBS], name) then
    redis.call('HSET', KEYS[JOBS], name, body)
    redis.call('ZADD', KEYS[kind == 'd' and DEAD or DUE], score, name)
    if kind == 't' then
      note_retry(RETRIES, name, math.min(tonumber(score), 2 ^ 53))
      has_retries = true
    end
    added = added + 1
  end
end

if #ready > 0 then
  redis.call('RPUSH', KEYS[1], unpack(ready))
  add_room(room, -#ready)
end
if #entries > 0 then
  note_changes(entries)
  if keep then
    redis.call('RPUSH', KEYS[3], unpack(entries))
  end
end
redis.call('SET', KEYS[#KEYS], whole(first + count), 'PX', ARGV[2])
if keep and #replaced > 0 then
  unlist(replaced, typical)
end
-- A zero has idle workers look for retries too.
local next_deadline = has_retries and 0 or earliest()
if next_deadline then
  announce(ARGV[4], math.floor(next_deadline), not has_retries and previous)
end
tidy_retries(RETRIES, tonumber(ARGV[3]))
return added + #ready + #entries
