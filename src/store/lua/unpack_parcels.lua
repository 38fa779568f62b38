-- Stores numbered parcels, each once. What the queue has already, by its id, stays as it is.
-- KEYS: those of parcel.lua, the room if the queue is bounded, the series' mark.
-- ARGV: the first parcel's number, the mark's lifetime in ms, now, channel, then the parcels.
-- Returns how many were added. O(log n) a parcel. A repeat adds none.

local mark = tonumber(redis.call('GET', KEYS[#KEYS])) or 0
local first, count = tonumber(ARGV[1]), #ARGV / 4 - 1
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

local added, ready, entries = 0, {}, {}
for at = 5 + 4 * math.max(0, mark - first), #ARGV, 4 do
  local kind, score, name, body = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  if kind == 'r' then
    ready[#ready + 1] = body
  elseif kind == 'p' then
    local takes_key = name ~= '' and not locate('', name)
    if redis.call('ZADD', KEYS[2], 'NX', score, body) == 1 then
      entries[#entries + 1] = body
      if takes_key then
        redis.call('ZADD', KEYS[5], score, name)
      end
    end
  elseif kind == 'x' then
    added = added + redis.call('ZADD', KEYS[JUNK], 'NX', score, body)
  elseif kind ~= 'n' and not redis.call('HGET', KEYS[JOBS], name) then
    redis.call('HSET', KEYS[JOBS], name, body)
    redis.call('ZADD', KEYS[kind == 'd' and DEAD or DUE], score, name)
    if kind == 't' then
      note_retry(RETRIES, name, math.min(tonumber(score), 2 ^ 53))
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
  local next_deadline = earliest()
  if next_deadline then
    announce(ARGV[4], math.floor(next_deadline), previous)
  end
end
redis.call('SET', KEYS[#KEYS], whole(first + count), 'PX', ARGV[2])
tidy_retries(RETRIES, tonumber(ARGV[3]))
return added + #ready + #entries
