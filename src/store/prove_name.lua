-- Finds out which of the queues q and {q} is in use, for a caller who has the name from a scan of keys,
-- where both look alike. Values that went to q on a guess are moved on if it turns out to be {q}.
-- KEYS: the list q, the list {q}, the stored name, the digest of a value that is being tried on {q}.
-- ARGV: the name's lifetime in ms, and 'look' | 'try' | 'try, has pushed'.
-- Returns 'bare' or 'braced' once that is known; 'again' if the next call has to follow at once;
-- 'stranded' if values wait in q and no consumer has shown itself on either list; or else 'unknown'.
-- O(1), or one step of values. Safe to repeat.
--
-- 'try' moves the head of q to {q}. Redis serves a consumer that is blocked there as soon as the script
-- has ended, so the next call either finds the value gone, or takes it back.

-- What stands in for the name while the list q has only values that went there on a guess.
local GUESSED, MOVING_ON = '{?', '{!'

local name, tried = unpack(redis.call('MGET', KEYS[3], KEYS[4]))
local has_pushed = ARGV[2] == 'try, has pushed'
if not tried and (name == KEYS[1] or (name == KEYS[2] and not has_pushed)) then
  return name == KEYS[1] and 'bare' or 'braced'
end
local bare, braced = redis.call('LLEN', KEYS[1]), redis.call('LLEN', KEYS[2])
if not (name or tried) and bare + braced > 0 then
  return bare > 0 and 'bare' or 'braced'
end

-- Removes nothing, and lets a full Redis run the rest.
redis.call('LTRIM', KEYS[2], '0', '-1')
need(3, 'SET')
need(4, 'UNLINK')
local function conclude(stored, verdict)
  redis.call('SET', KEYS[3], stored, 'PX', ARGV[1])
  return verdict
end

local is_braced = name == MOVING_ON or name == KEYS[2] or braced > 0
if tried then
  local head = redis.call('LINDEX', KEYS[2], '0')
  is_braced = name == KEYS[2] or braced ~= 1 or redis.sha1hex(head) ~= tried
  if not is_braced then
    redis.call('RPOPLPUSH', KEYS[2], KEYS[1])
  end
  redis.call('UNLINK', KEYS[4])
  if not is_braced then
    return name == KEYS[1] and 'bare' or conclude(GUESSED, 'stranded')
  end
end

if is_braced then
  local bytes = 0
  for _ = 1, 1000 do
    local payload = redis.call('RPOPLPUSH', KEYS[1], KEYS[2])
    if not payload then
      return conclude(KEYS[2], 'braced')
    end
    bytes = bytes + #payload
    if bytes >= 1048576 then
      break
    end
  end
  return conclude(MOVING_ON, 'again')
elseif bare == 0 then
  return has_pushed and conclude(KEYS[1], 'bare') or conclude(GUESSED, 'unknown')
elseif ARGV[2] == 'look' then
  return conclude(GUESSED, 'stranded')
end

local head = redis.call('LINDEX', KEYS[1], '0')
redis.call('RPUSH', KEYS[2], head)
redis.call('LTRIM', KEYS[1], '1', '-1')
redis.call('SET', KEYS[4], redis.sha1hex(head))
return conclude(GUESSED, 'again')
