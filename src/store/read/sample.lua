-- Reads a few values at the ends of a queue, which show what format it has.
-- KEYS: ready list, pending set, order list, the format last seen.
-- ARGV: how many to read at the order list's tail, at the pending set's last and first deadlines, and at
-- the ready list's tail and head; then the size of the largest one to return, and how far from the order
-- list's tail to look for as many of Java's, which a busy Rust producer would hide.
-- Returns those five lists, each from its end inward, the format last seen or '', and how many values
-- were too large. O(counts), and stops early at large values. Changes nothing.

local BUDGET = 131072
local largest, too_large = tonumber(ARGV[6]), 0

local function drop_large(items)
  local kept = {}
  for _, item in ipairs(items) do
    if #item <= largest then
      kept[#kept + 1] = item
    else
      too_large = too_large + 1
    end
  end
  return kept
end

local function gather_tail(key, most)
  return gather(most, BUDGET, function(offset, count)
    return reverse(redis.call('LRANGE', KEYS[key], -offset - count, -offset - 1))
  end)
end

local wanted = tonumber(ARGV[1])
local listed = drop_large(gather_tail(3, math.max(wanted, tonumber(ARGV[7]))))
local newest, javas = {}, 0
for position, member in ipairs(listed) do
  local is_javas = string.byte(member) ~= 7
  local is_wanted = position <= wanted or (is_javas and javas < wanted)
  -- In Drop mode the list holds what Java has offered, whether or not it is still pending.
  if is_wanted and redis.call('ZSCORE', KEYS[2], member) then
    newest[#newest + 1] = member
    javas = javas + (is_javas and 1 or 0)
  end
end
local last_due = drop_large(gather(tonumber(ARGV[2]), BUDGET, function(offset, count)
  return reverse(redis.call('ZRANGE', KEYS[2], -offset - count, -offset - 1))
end))
local first_due = drop_large(gather_set(2, 0, tonumber(ARGV[3]), BUDGET))
local ready_tail = drop_large(gather_tail(1, tonumber(ARGV[4])))
local ready_head = drop_large(gather_list(1, 0, tonumber(ARGV[5]), BUDGET))
local last_seen = redis.call('GET', KEYS[4]) or ''
return { newest, last_due, first_due, ready_tail, ready_head, last_seen, too_large }
