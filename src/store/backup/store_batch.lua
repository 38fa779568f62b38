-- Stores parcels and changes their series' mark, if that mark is the one that the caller expects.
-- KEYS: those of parcel.lua, the mark, the keyed entries that moves have stored, those of room.lua.
-- ARGV: the expected mark or '' for none, the new mark, its lifetime in ms or '' for ever, the name of
-- a move's source or '' for an import, now, channel, then the parcels.
-- Returns the mark as it is afterwards, how many were added, and how many met another value under their key.
-- O(log n) a parcel; replacing also walks the order list. A repeat adds none.

local MARK, MOVED, FIRST_PARCEL = 13, 14, 7
local expected, new, lifetime, source = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local moved = source ~= '' and MOVED

local mark = redis.call('GET', KEYS[MARK]) or ''
if mark ~= expected and mark ~= new then
  return { mark, 0, 0 }
end
check_types()
local has_moved_keys = moved and redis.call('ZCARD', KEYS[MOVED]) > 0
need(MARK, 'PEXPIRE')

local added, conflicts = 0, 0
if mark ~= new and ARGV[FIRST_PARCEL] then
  -- A first write that adds, so that a full Redis refuses the batch whole.
  redis.call('SET', KEYS[MARK], '', 'NX', 'PX', '1000')
  added, conflicts = store_parcels(ARGV, FIRST_PARCEL, tonumber(ARGV[5]), ARGV[6], moved, source)
else
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('LTRIM', KEYS[1], '0', '-1')
end

-- A repeat writes too, so that a WAIT after it covers the first attempt. Only the mark of a move that has
-- ended gets a lifetime: a full Redis evicts the keys that have one.
redis.call('SET', KEYS[MARK], new)
if lifetime ~= '' then
  redis.call('PEXPIRE', KEYS[MARK], lifetime)
end
if has_moved_keys then
  -- A row that lies before the earliest deadline has no entry left.
  local stale = redis.call('ZCOUNT', KEYS[MOVED], '0', '(' .. whole(math.floor(earliest() or 2 ^ 53)))
  if stale > 0 then
    redis.call('ZREMRANGEBYRANK', KEYS[MOVED], '0', math.min(stale, 2000) - 1)
  end
end
return { new, added, conflicts }
