-- Counts a queue's values at one instant. ARGV.span_ends are the ends of consecutive spans of time, in
-- which upcoming deadlines are counted. The first span starts at ARGV.now. ARGV.soon ends a span of its own.
-- O(log n), and a bounded look at ready values that have no note yet. Changes nothing.

local is_dropped = redis.call('GET', KEYS.drop_mode)
local upcoming, start = {}, ARGV.now
for i = ARG.span_ends, #ARGV do
  upcoming[#upcoming + 1] = redis.call('ZCOUNT', KEYS.pending, '(' .. start, ARGV[i])
  start = ARGV[i]
end
local suspended = redis.call('ZCOUNT', KEYS.schedule_times, '-inf', '(0')
local ready = redis.call('LLEN', KEYS.ready)
local has_time, head_since, is_head_exact = false, nil, false
if ready > 0 then
  has_time, head_since, is_head_exact = pcall(head_time)
end
local totals = redis.pcall('HMGET', KEYS.totals, 'done', 'failed')
return Sizes {
  pending = redis.call('ZCARD', KEYS.pending),
  overdue = redis.call('ZCOUNT', KEYS.pending, '0', ARGV.now),
  due_soon = redis.call('ZCOUNT', KEYS.pending, '(' .. ARGV.now, ARGV.soon),
  ready = ready,
  head_since = has_time and head_since,
  is_head_exact = is_head_exact,
  workers = tonumber(redis.pcall('ZCOUNT', KEYS.workers, '(' .. ARGV.now, '+inf')) or 0,
  totals = { tonumber(totals[1]) or 0, tonumber(totals[2]) or 0 },
  inbox = redis.call('LLEN', KEYS.inbox),
  due = redis.call('ZCARD', KEYS.due),
  dead = redis.call('ZCARD', KEYS.dead),
  -- Only the doctor uses this count, and it checks the key's type itself.
  job_records = tonumber(redis.pcall('HLEN', KEYS.jobs)) or 0,
  junk = redis.call('ZCARD', KEYS.junk),
  listed = is_dropped and 0 or redis.call('LLEN', KEYS.order),
  is_dropped = is_dropped and 1,
  is_sorted = redis.call('EXISTS', KEYS.sort_mode),
  due_now = redis.call('ZCOUNT', KEYS.due, '(0', ARGV.now),
  in_line = redis.call('ZCOUNT', KEYS.due, '0', '0') + redis.call('ZCOUNT', KEYS.due, 'inf', 'inf'),
  retries_ahead = redis.call('ZCOUNT', KEYS.retries, '(' .. ARGV.now, '+inf'),
  outbox_parts = redis.call('LLEN', KEYS.outbox),
  held_lists = redis.call('ZCARD', KEYS.held_leases),
  first_score = redis.call('ZRANGEBYSCORE', KEYS.pending, '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2],
  schedules = redis.call('ZCARD', KEYS.schedule_times),
  suspended = suspended,
  first_runs = redis.call('ZRANGE', KEYS.schedule_times, math.max(suspended - 1, 0), suspended, 'WITHSCORES'),
  upcoming = upcoming,
  controls = redis.call('HMGET', KEYS.controls, 'paused', 'count', 'period', 'last', 'history', 'history:gap'),
}
