-- Deletes all pending entries.
-- Returns 1. O(1). Never repeat it: it could delete what was offered in between.

local had_entries = redis.call('EXISTS', KEYS.pending) == 1
redis.call('UNLINK', KEYS.pending, KEYS.order, KEYS.key_index)
record_values('pending cleared', had_entries and { '' } or {})
trim_history()
return 1
