-- Stores the packed values in ARGV.parts and sets KEYS.mark to ARGV.new_mark, if the mark is now
-- ARGV.expected_mark ('' for none). The new mark lasts ARGV.lifetime ms, or with '' for ever.
-- ARGV.source names the queue that a move comes from, and is '' for an import. KEYS.moved_keys remembers the
-- keyed entries that moves have stored.
-- O(log n) a value; replacing also walks the order list. A repeat adds none.

local expected, new, lifetime, source = ARGV.expected_mark, ARGV.new_mark, ARGV.lifetime, ARGV.source
local moved = source ~= '' and KEY.moved_keys

local mark = redis.call('GET', KEYS.mark) or ''
if mark ~= expected and mark ~= new then
  return StoreReply { mark = mark, added = 0, conflicts = 0 }
end
check_types()
local has_moved_keys = moved and redis.call('ZCARD', KEYS.moved_keys) > 0
check_allowed(KEY.mark, 'PEXPIRE')

local added, conflicts = 0, 0
if mark ~= new and ARGV.parts then
  -- A first write that adds, so that a full Redis refuses the batch whole.
  redis.call('SET', KEYS.mark, '', 'NX', 'PX', '1000')
  added, conflicts = store_values(ARGV, ARG.parts, tonumber(ARGV.now), ARGV.channel, moved, source)
else
  -- Removes nothing, and lets a full Redis run the rest.
  redis.call('LTRIM', KEYS.ready, '0', '-1')
end

-- A repeat writes too, so that a WAIT after it covers the first attempt. Only the mark of a move that has
-- ended gets a lifetime: a full Redis evicts the keys that have one.
redis.call('SET', KEYS.mark, new)
if lifetime ~= '' then
  redis.call('PEXPIRE', KEYS.mark, lifetime)
end
if has_moved_keys then
  -- A row that lies before the earliest deadline has no entry left.
  local stale = redis.call('ZCOUNT', KEYS.moved_keys, '0', '(' .. whole(math.floor(earliest() or 2 ^ 53)))
  if stale > 0 then
    redis.call('ZREMRANGEBYRANK', KEYS.moved_keys, '0', math.min(stale, 2000) - 1)
  end
end
return StoreReply { mark = new, added = added, conflicts = conflicts }
