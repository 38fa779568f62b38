-- Tests for the value that a search is after. store/sieve.rs writes their arguments.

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

-- A test of pending entries. ARGV[first] is 'one of' before payloads, or 'containing' before clues.
-- Needs entry.lua.
local function entry_sieve(first)
  local runs = { unpack(ARGV, first + 1) }
  if ARGV[first] == 'containing' then
    return function(member)
      return contains_all(member, runs)
    end
  end
  local is_wanted, has_size = {}, {}
  for _, payload in ipairs(runs) do
    is_wanted[payload], has_size[#payload] = true, true
  end
  local function holds(member, header)
    return has_size[#member - header] and is_wanted[string.sub(member, header + 1)] and header_size(member) == header
  end
  return function(member)
    return holds(member, 16) or holds(member, 17)
  end
end

