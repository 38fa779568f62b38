-- Reads, at one instant, the numbers that a bounded queue's room should add up from. O(1). Changes nothing.

return StoredRoom {
  room = redis.call('GET', KEYS.counter),
  values = redis.call('LLEN', KEYS.ready) + redis.call('LLEN', KEYS.inbox),
  capacity = redis.call('GET', KEYS.capacity),
}
