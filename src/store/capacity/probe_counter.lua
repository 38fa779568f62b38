-- Shows whether a script may be given a key: Redis refuses the call if not.
-- KEYS: ready list, a key in which its room may be counted. Returns 1. O(1). Changes nothing.

return 1
