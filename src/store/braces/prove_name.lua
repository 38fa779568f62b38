-- Finds out which of the queues q and {q} is in use, for a caller who has the name from a scan of keys,
-- where both look alike. Values that went to q on a guess are moved on if it turns out to be {q}.
-- KEYS.ready is the list q, and KEYS.braced the list {q}. KEYS.stored_name keeps the answer for
-- ARGV.lifetime ms. KEYS.trial has the digest of a value that is being tried on {q}.
-- ARGV.verb is 'look' | 'try' | 'try, has pushed'.
-- Returns 'bare' or 'braced' once that is known; 'again' if the next call has to follow at once;
-- 'stranded' if values wait in q and no consumer has shown itself on either list; or else 'unknown'.
-- O(1), or one step of values. Safe to repeat.
--
-- 'try' moves the head of q to {q}. Redis serves a consumer that is blocked there as soon as the script
-- has ended, so the next call either finds the value gone, or takes it back.

-- Stored in place of the name. GUESSED: q has only values that went there on a guess. MOVING_ON: those go to {q}.
local GUESSED, MOVING_ON = '{?', '{!'

local name, tried = unpack(redis.call('MGET', KEYS.stored_name, KEYS.trial))
local has_pushed = ARGV.verb == 'try, has pushed'
if not tried and (name == KEYS.ready or (name == KEYS.braced and not has_pushed)) then
  return name == KEYS.ready and 'bare' or 'braced'
end
local bare, braced = redis.call('LLEN', KEYS.ready), redis.call('LLEN', KEYS.braced)
if not (name or tried) and bare + braced > 0 then
  return bare > 0 and 'bare' or 'braced'
end

-- Removes nothing, and lets a full Redis run the rest.
redis.call('LTRIM', KEYS.braced, '0', '-1')
check_allowed(KEY.stored_name, 'SET')
check_allowed(KEY.trial, 'UNLINK')
local function conclude(stored, verdict)
  redis.call('SET', KEYS.stored_name, stored, 'PX', ARGV.lifetime)
  return verdict
end

local is_braced = name == MOVING_ON or name == KEYS.braced or braced > 0
if tried then
  local head = redis.call('LINDEX', KEYS.braced, '0')
  is_braced = name == KEYS.braced or braced ~= 1 or redis.sha1hex(head) ~= tried
  if not is_braced then
    redis.call('RPOPLPUSH', KEYS.braced, KEYS.ready)
  end
  redis.call('UNLINK', KEYS.trial)
  if not is_braced then
    return name == KEYS.ready and 'bare' or conclude(GUESSED, 'stranded')
  end
end

if is_braced then
  local bytes = 0
  for _ = 1, 1000 do
    local payload = redis.call('RPOPLPUSH', KEYS.ready, KEYS.braced)
    if not payload then
      return conclude(KEYS.braced, 'braced')
    end
    bytes = bytes + #payload
    if bytes >= 1048576 then
      break
    end
  end
  return conclude(MOVING_ON, 'again')
elseif bare == 0 then
  return has_pushed and conclude(KEYS.ready, 'bare') or conclude(GUESSED, 'unknown')
elseif ARGV.verb == 'look' then
  return conclude(GUESSED, 'stranded')
end

local head = redis.call('LINDEX', KEYS.ready, '0')
redis.call('RPUSH', KEYS.braced, head)
redis.call('LTRIM', KEYS.ready, '1', '-1')
redis.call('SET', KEYS.trial, redis.sha1hex(head))
return conclude(GUESSED, 'again')
