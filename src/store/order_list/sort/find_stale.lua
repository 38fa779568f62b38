-- Finds the elements that a re-sort's copy should no longer hold. Java tells nobody of its removals,
-- so they are found by counting. Needs pending.lua, seek.lua and drop.lua.
--
-- The copy is a section in deadline order, and behind it the extras, which a sorted set holds too. From
-- any sound element on, the two together should have as many entries as the pending set. A binary search
-- for the places where that surplus changes leads to the stale ones, in O(log n) reads each.

local COPY, EXTRAS = 10, 11
-- Estimated microseconds.
local HUNT_BUDGET = 8000

-- Removes stale elements as far as the budget goes, and counts them. `surplus` is how many there are.
local function hunt(surplus)
  local pending, extras = redis.call('ZCARD', KEYS[2]), redis.call('ZCARD', KEYS[EXTRAS])
  local section = redis.call('LLEN', KEYS[COPY]) - extras
  local stale_positions, stale_extras, used = {}, {}, 0

  local function may_go_on()
    return used < (#stale_positions + #stale_extras > 0 and 1 or 4) * HUNT_BUDGET
  end

  -- A bound is a place in both sequences, and the surplus from there on.
  local function bound(position, rank, score, member)
    used = used + 20
    local held = section - position + extras - rank
    return { position = position, rank = rank, surplus = held - pending + seek(2, score, member) }
  end

  -- Each of these two gives the bounds before and after one element.
  local function probe_section(low, high)
    local middle = math.floor((low.position + high.position) / 2)
    for position = middle, high.position - 1 do
      used = used + 4 + math.min(position, section - position) / 4000
      local member = redis.call('LINDEX', KEYS[COPY], position)
      local score = redis.call('ZSCORE', KEYS[2], member)
      if score and not redis.call('ZSCORE', KEYS[7], member) then
        local at = bound(position, seek(EXTRAS, score, member), score, member)
        return { position = middle, rank = at.rank, surplus = at.surplus + position - middle },
          { position = position + 1, rank = at.rank, surplus = at.surplus }
      end
      stale_positions[#stale_positions + 1] = position
      if not may_go_on() then
        return
      end
    end
    return { position = middle, rank = high.rank, surplus = high.surplus + high.position - middle }, high
  end

  local function probe_extras(low, high)
    local rank = math.floor((low.rank + high.rank) / 2)
    local member, score = unpack(redis.call('ZRANGE', KEYS[EXTRAS], rank, rank, 'WITHSCORES'))
    local before = bound(low.position, rank, score, member)
    local after = { position = low.position, rank = rank + 1, surplus = before.surplus }
    if not redis.call('ZSCORE', KEYS[2], member) then
      stale_extras[#stale_extras + 1] = member
      after.surplus = after.surplus - 1
      used = used + extras / 100
    end
    return before, after
  end

  local function between(low, high)
    local probe = low.position < high.position and probe_section or low.rank < high.rank and probe_extras
    if probe and low.surplus > high.surplus and may_go_on() then
      local before, after = probe(low, high)
      if before then
        between(low, before)
        between(after, high)
      end
    end
  end

  between({ position = 0, rank = 0, surplus = surplus }, { position = section, rank = extras, surplus = 0 })
  drop_positions(COPY, stale_positions)
  local removed = #stale_positions
  for _, member in ipairs(stale_extras) do
    if redis.call('ZREM', KEYS[EXTRAS], member) == 1 then
      removed = removed + redis.call('LREM', KEYS[COPY], '-1', member)
    end
  end
  return removed
end

