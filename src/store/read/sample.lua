-- Reads a few values at the ends of a queue, which show what format it has. Each list of the reply has as
-- many as the argument of its name asks for, from its end inward, and none over ARGV.largest bytes.
-- A busy Rust producer would hide Java's values among the newest. So `newest` also has as many of Java's,
-- from up to ARGV.depth places before the order list's tail.
-- O(counts), and stops early at large values. Changes nothing.

local BUDGET = 131072
local largest, too_large = tonumber(ARGV.largest), 0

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

local function read_tail(key, most)
  return read_batch(most, BUDGET, function(offset, count)
    return reverse(redis.call('LRANGE', KEYS[key], -offset - count, -offset - 1))
  end)
end

local wanted = tonumber(ARGV.newest)
local listed = drop_large(read_tail(KEY.order, math.max(wanted, tonumber(ARGV.depth))))
local newest, javas = {}, 0
for position, member in ipairs(listed) do
  local is_javas = string.byte(member) ~= 7
  local is_wanted = position <= wanted or (is_javas and javas < wanted)
  -- In Drop mode the list holds what Java has offered, whether or not it is still pending.
  if is_wanted and redis.call('ZSCORE', KEYS.pending, member) then
    newest[#newest + 1] = member
    javas = javas + (is_javas and 1 or 0)
  end
end
local last_due = drop_large(read_batch(tonumber(ARGV.last_due), BUDGET, function(offset, count)
  return reverse(redis.call('ZRANGE', KEYS.pending, -offset - count, -offset - 1))
end))
local first_due = drop_large(read_set(KEY.pending, 0, tonumber(ARGV.first_due), BUDGET))
local ready_tail = drop_large(read_tail(KEY.ready, tonumber(ARGV.ready_tail)))
local ready_head = drop_large(read_list(KEY.ready, 0, tonumber(ARGV.ready_head), BUDGET))
return Sampled {
  newest = newest, last_due = last_due, first_due = first_due, ready_tail = ready_tail, ready_head = ready_head,
  remembered = redis.call('GET', KEYS.format), too_large = too_large,
}
