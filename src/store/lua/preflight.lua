-- Redis does not roll back a script that fails halfway. So before its first write, a script checks that
-- the user's ACL allows its later commands.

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
local function try_harmlessly(command, key)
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

-- Fails unless the user may run each command on KEYS[key]. Before Redis 7, a full Redis refuses the try
-- of ZADD, so a script that drains checks that command after its first write.
local function check_allowed(key, command, ...)
  if not redis.acl_check_cmd then
    try_harmlessly(command, key)
  elseif not is_allowed(command, key) then
    error({ err = 'NOPERM this user may not run ' .. command .. ' on ' .. KEYS[key] })
  end
  if ... then
    return check_allowed(key, ...)
  end
end
