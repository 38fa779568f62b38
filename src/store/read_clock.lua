-- Tells the time, also where TIME is refused.
-- KEYS: a scratch key. ARGV: the client's clock. Returns Redis's, in epoch ms. O(1). Safe to repeat.

return redis_now(1, tonumber(ARGV[1]))
