-- Reads what a bounded queue's room should add up from, at one instant.
-- KEYS: ready list, room, inbox, capacity.
-- Returns the room or nil, the values that take up room, and the capacity or nil. O(1). Changes nothing.

return {
  redis.call('GET', KEYS[2]),
  redis.call('LLEN', KEYS[1]) + redis.call('LLEN', KEYS[3]),
  redis.call('GET', KEYS[4]),
}
