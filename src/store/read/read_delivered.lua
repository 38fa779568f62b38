-- Reads the values that have left the pending set and are not done with: the ready list, the inbox, and one
-- step of the jobs. Where they are few, it has them all, at one instant.
-- With ARGV.reads_ready 1 it begins with the ready list, and returns nil if that does not fit into a step.
-- The jobs go on after ARGV.id, which has ARGV.score. O(step). Changes nothing.

local length = ARGV.reads_ready == '1' and redis.call('LLEN', KEYS.ready) or 0
local ready = length <= STEP_ITEMS and read_list(KEY.ready, 0, length, STEP_BYTES) or {}
if #ready < length then
  return nil
end

local inbox = ARGV.id == '' and read_list(KEY.inbox, 0, STEP_ITEMS, STEP_BYTES) or {}
local first = 0
if ARGV.id ~= '' then
  local rank, found = find_rank(KEY.due, ARGV.score, ARGV.id)
  first = found == ARGV.id and rank + 1 or rank
end
local ids = redis.call('ZRANGE', KEYS.due, first, first + STEP_ITEMS - 1)
local records, more = read_batch(#ids, STEP_BYTES, function(offset, count)
  local part = redis.call('HMGET', KEYS.jobs, unpack(ids, offset + 1, offset + count))
  for i = 1, #part do
    part[i] = part[i] or ''
  end
  return part
end)
local last = more and (#records < #ids or #ids == STEP_ITEMS) and ids[#records]
return DeliveredStep {
  ready = ready, inbox = inbox, ids = ids, records = records,
  cursor = last and { last, redis.call('ZSCORE', KEYS.due, last) },
}
