-- Shows whether a script may be given KEYS.counter, since Redis refuses the call if not. KEYS.ready is
-- named too, so that a Cluster or a proxy refuses a counter in another slot. O(1). Changes nothing.

return 1
