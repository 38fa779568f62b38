-- Reads one step of the values that have left the pending set and are not done with: the ready list from its
-- tail, then the inbox, then the jobs. Values travel in that order, so one that moves on is met later.
-- Where they are few, one step has them all.
-- ARGV.top is the position before which the ready list is still unread, or -1 at first. The jobs go on after
-- ARGV.id, which has ARGV.score. O(step). Changes nothing.

local top = redis.call('LLEN', KEYS.ready)
if ARGV.top ~= '-1' then
  top = math.min(top, tonumber(ARGV.top))
end
local ready = read_backward(KEY.ready, top, STEP_ITEMS)
if #ready < top then
  return DeliveredStep { top = top - #ready, ready = ready }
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
  top = 0, ready = ready, inbox = inbox, ids = ids, records = records,
  cursor = last and { last, redis.call('ZSCORE', KEYS.due, last) },
}
