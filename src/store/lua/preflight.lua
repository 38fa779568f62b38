-- Redis does not roll back, so a script shows that it may run its later commands before it writes.

-- Redis checks the number of arguments too. Two after the key suit all commands but these.
local function is_allowed(command, key)
  if command == 'UNLINK' then
    return redis.acl_check_cmd(command, KEYS[key])
  elseif command == 'HGET' or command == 'LINDEX' or command == 'ZSCORE' then
    return redis.acl_check_cmd(command, KEYS[key], '0')
  end
  return redis.acl_check_cmd(command, KEYS[key], '0', '0')
end

-- Before Redis 7 the only way to ask is a call that changes nothing, which not every command has.
local function rehearse(command, key)
  if command == 'ZADD' then
    redis.call('ZADD', KEYS[key], 'XX', '0', 'rs1:nobody')
  elseif command == 'ZREM' then
    redis.call('ZREM', KEYS[key], 'rs1:nobody')
  elseif command == 'ZREMRANGEBYRANK' then
    redis.call('ZREMRANGEBYRANK', KEYS[key], '1', '0')
  elseif command == 'HDEL' then
    redis.call('HDEL', KEYS[key], 'rs1:nobody')
  elseif command == 'LTRIM' then
    redis.call('LTRIM', KEYS[key], '0', '-1')
  end
end

-- Fails unless the user may run each command on KEYS[key]. A full Redis refuses a rehearsed ZADD, so
-- a script that drains asks for that one after its first write.
local function need(key, command, ...)
  if not redis.acl_check_cmd then
    rehearse(command, key)
  elseif not is_allowed(command, key) then
    error({ err = 'NOPERM this user may not run ' .. command .. ' on ' .. KEYS[key] })
  end
  if ... then
    return need(key, ...)
  end
end

