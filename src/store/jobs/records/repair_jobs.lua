-- Brings the records of the jobs with ARGV.ids back in step with their rows in the due and dead sets.
-- ARGV.verb 'recover' makes a record that has no row due now. 'drop' removes the rows that have no record.
-- Returns how many ids it repaired. O(log n) an id. A repeat is harmless, but counts none of them again.

local now, repaired = server_now(), 0
begin_writing()
check_lines_allowed()
for i = ARG.ids, #ARGV do
  local id = ARGV[i]
  local has_row = redis.call('ZSCORE', KEYS.due, id) or redis.call('ZSCORE', KEYS.dead, id)
  if ARGV.verb == 'recover' and not has_row and redis.call('HGET', KEYS.jobs, id) then
    redis.call('ZADD', KEYS.due, key_of(id) and 'inf' or now, id)
    join_line(id)
    repaired = repaired + 1
  elseif ARGV.verb == 'drop' and has_row and not redis.call('HGET', KEYS.jobs, id) then
    redis.call('ZREM', KEYS.due, id)
    redis.call('ZREM', KEYS.dead, id)
    leave_lines({ id })
    repaired = repaired + 1
  end
end
return repaired
