-- Removes the first copy of ARGV.payload from the ready list or, without that argument, all values.
-- Returns how many were removed. O(n). Never repeat it: it could remove a value that came in between.

local room, removed = read_room(), redis.call('LLEN', KEYS.ready)
if ARGV.payload then
  removed = redis.call('LREM', KEYS.ready, '1', ARGV.payload)
else
  redis.call('UNLINK', KEYS.ready)
end
add_room(room, removed)
record_values(ARGV.payload and 'cancelled' or 'ready cleared', removed > 0 and { ARGV.payload or '' } or {})
trim_history()
return removed
