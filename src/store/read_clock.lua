-- Returns Redis's time in epoch ms, also where TIME is refused. ARGV.sent_at is the client's clock.
-- O(1). Safe to repeat.

return redis_now(tonumber(ARGV.sent_at))
