-- Finds the stale elements of a re-sort's copy: those that were cancelled, transferred or given another
-- deadline after they were copied. Java tells nobody of its removals, so they are found by counting.
-- Needs binary_search.lua and remove_positions.lua.
--
-- The copy has two parts. Its *section* is in deadline order. Behind that stand the *extras*, in any order,
-- but KEYS.resort_extras has those by deadline too. Take any entry that is still pending, and count the
-- copy's elements that are due no earlier. The pending set should have just as many, and the difference,
-- the *surplus*, is how many of them are stale. Where two places have different surpluses, a stale element
-- lies between them. So a binary search finds each in O(log n) reads.

-- In estimated microseconds. A search that has found nothing yet may take four times as long.
local SEARCH_BUDGET = 8000

-- Removes stale elements as far as the budget goes, and counts them. `surplus` is how many the copy has.
local function remove_stale(surplus)
  local pending, extras = redis.call('ZCARD', KEYS.pending), redis.call('ZCARD', KEYS.resort_extras)
  local section = redis.call('LLEN', KEYS.resort_copy) - extras
  local stale_positions, stale_extras, used = {}, {}, 0

  local function may_go_on()
    return used < (#stale_positions + #stale_extras > 0 and 1 or 4) * SEARCH_BUDGET
  end

  -- A bound limits a range of the search. It has a `position` in the section, a `rank` among the extras,
  -- and the surplus from there on. This makes the bound at which `member`, with `score`, belongs.
  local function bound(position, rank, score, member)
    used = used + 20
    local held = section - position + extras - rank
    return { position = position, rank = rank, surplus = held - pending + find_rank(KEY.pending, score, member) }
  end

  -- Splits the range from the bound `low` to the bound `high` at the middle of its section. The stale
  -- elements that stand there are noted and passed over. Returns the upper bound of the first half and
  -- the lower bound of the second, or nil if the budget ran out.
  local function split_section(low, high)
    local middle = math.floor((low.position + high.position) / 2)
    for position = middle, high.position - 1 do
      used = used + 4 + math.min(position, section - position) / 4000
      local member = redis.call('LINDEX', KEYS.resort_copy, position)
      local score = redis.call('ZSCORE', KEYS.pending, member)
      if score and not redis.call('ZSCORE', KEYS.resort_changes, member) then
        local at = bound(position, find_rank(KEY.resort_extras, score, member), score, member)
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

  -- Like `split_section`, for a range that has only extras left.
  local function split_extras(low, high)
    local rank = math.floor((low.rank + high.rank) / 2)
    local member, score = unpack(redis.call('ZRANGE', KEYS.resort_extras, rank, rank, 'WITHSCORES'))
    local before = bound(low.position, rank, score, member)
    local after = { position = low.position, rank = rank + 1, surplus = before.surplus }
    if not redis.call('ZSCORE', KEYS.pending, member) then
      stale_extras[#stale_extras + 1] = member
      after.surplus = after.surplus - 1
      used = used + extras / 100
    end
    return before, after
  end

  -- Notes the stale elements between two bounds.
  local function between(low, high)
    local split = low.position < high.position and split_section or low.rank < high.rank and split_extras
    if split and low.surplus > high.surplus and may_go_on() then
      local before, after = split(low, high)
      if before then
        between(low, before)
        between(after, high)
      end
    end
  end

  between({ position = 0, rank = 0, surplus = surplus }, { position = section, rank = extras, surplus = 0 })
  remove_positions(KEY.resort_copy, stale_positions)
  local removed = #stale_positions
  for _, member in ipairs(stale_extras) do
    if redis.call('ZREM', KEYS.resort_extras, member) == 1 then
      removed = removed + redis.call('LREM', KEYS.resort_copy, '-1', member)
    end
  end
  return removed
end
