-- Notes the ready values that have come without a note, as of ARGV.now.
-- Returns 1. O(those values), and bounded. Safe to repeat.

update_notes(tonumber(ARGV.now))
return 1
