-- Tests for the value that a search is after. A clue is a run of bytes that every payload with that
-- value contains. `ValueFilter` writes the arguments.

-- Whether a string contains every one of `clues`.
local function contains_all(text, clues)
  for i = 1, #clues do
    if not string.find(text, clues[i], 1, true) then
      -- The clue that ruled this one out is the likeliest to rule out the next.
      clues[1], clues[i] = clues[i], clues[1]
      return false
    end
  end
  return true
end

-- Makes a test of pending entries. ARGV[first] is 'one of' before payloads, or 'containing' before clues.
-- Needs entry.lua.
local function entry_filter(first)
  local runs = { unpack(ARGV, first + 1) }
  if ARGV[first] == 'containing' then
    return function(member)
      return contains_all(member, runs)
    end
  end
  -- By the size of a member that could hold them: the payloads after a header of 16 bytes, and of 17.
  local after_16, after_17 = {}, {}
  for _, payload in ipairs(runs) do
    local same_size = after_16[#payload + 16] or {}
    same_size[payload] = true
    after_16[#payload + 16], after_17[#payload + 17] = same_size, same_size
  end
  local sub = string.sub
  return function(member)
    local short, long = after_16[#member], after_17[#member]
    return (short and short[sub(member, 17)] and header_size(member) == 16)
      or (long and long[sub(member, 18)] and header_size(member) == 17)
  end
end
