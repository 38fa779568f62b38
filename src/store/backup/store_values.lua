-- Adds packed values to the queue. What the queue has already, by its id, stays as it is. Needs preflight.lua,
-- pending.lua, locate.lua, remove_from_order_list.lua, room.lua, retries.lua, line.lua and packed_value.lua.

-- Stands for a keyed entry in the set of those that moves have stored.
local function fingerprint(source, entry)
  return string.sub(redis.sha1hex(source .. entry), 1, 16)
end

-- Whether a move from the queue `source` has stored `entry` with this deadline. If so, what it brings
-- next under that key was offered later.
local function came_by_move(moved, source, entry, score)
  return moved and redis.call('ZSCORE', KEYS[moved], fingerprint(source, entry)) == score
end

-- Stores the values in `parts`, from the position `from` on. Call `check_types` and make the script's
-- first write before. A key that is taken keeps its value, unless KEYS[moved] says that it came from `source` too.
-- Returns how many values were added, and how many were not because their key has another value.
local function store_values(parts, from, now, channel, moved, source)
  local keep, previous, room = keeps_order(), earliest(), read_room()
  check_allowed(KEY.ready, 'RPUSH')
  check_allowed(KEY.pending, 'ZADD', 'ZREM', 'ZCOUNT', 'ZRANGE', 'ZSCORE', 'ZREMRANGEBYRANK')
  check_allowed(KEY.jobs, 'HSET', 'HGET')
  check_retries_allowed()
  check_lines_allowed()
  local epoch
  if keep then
    check_order_list_allowed()
    check_allowed(KEY.resort_state, 'HSET')
    epoch = redis.call('HGET', KEYS.resort_state, 'epoch')
  end

  local added, conflicts, ready, entries, replaced, typical, has_retries = 0, 0, {}, {}, {}, 0, false
  local function store_entry(score, digest, entry)
    local old, old_score
    if digest ~= '' then
      old, old_score = locate('', digest)
    end
    if old and not came_by_move(moved, source, old, old_score) then
      local is_same = old == entry and tonumber(old_score) == tonumber(score)
      conflicts = conflicts + (is_same and 0 or 1)
      return
    elseif old == entry then
      note_changes({ entry })
      redis.call('ZADD', KEYS.pending, score, entry)
      added = added + 1
    elseif redis.call('ZADD', KEYS.pending, 'NX', score, entry) == 1 then
      entries[#entries + 1] = entry
    else
      return
    end
    if old and old ~= entry then
      local old_print = fingerprint(source, old)
      redis.call('ZREM', KEYS.pending, old)
      redis.call('ZREM', KEYS[moved], old_print)
      replaced[#replaced + 1], typical = old, tonumber(old_score)
    end
    if digest ~= '' then
      redis.call('ZADD', KEYS.key_index, score, digest)
      if moved then
        redis.call('ZADD', KEYS[moved], score, fingerprint(source, entry))
      end
    end
  end

  for at = from, #parts, 4 do
    local kind, score, name, body = parts[at], parts[at + 1], parts[at + 2], parts[at + 3]
    local stored_before = added + #ready + #entries
    if kind == 'r' then
      ready[#ready + 1] = body
    elseif kind == 'p' then
      store_entry(score, name, body)
    elseif kind == 'x' then
      added = added + redis.call('ZADD', KEYS.junk, 'NX', score, body)
    elseif not redis.call('HGET', KEYS.jobs, name) then
      redis.call('HSET', KEYS.jobs, name, body)
      -- Whether a job's turn has come depends on the line that it joins here.
      local waits = kind == 't' and key_of(name) and (tonumber(score) == 0 or tonumber(score) == math.huge)
      redis.call('ZADD', KEYS[kind == 'd' and KEY.dead or KEY.due], waits and 'inf' or score, name)
      if kind == 't' then
        if not waits then
          note_retry(name, math.min(tonumber(score), 2 ^ 53))
        end
        join_line(name)
        has_retries = true
      end
      added = added + 1
    end
    if history and added + #ready + #entries > stored_before then
      record_packed('moved in', kind, score, name, body)
    end
  end
  trim_history()

  if #ready > 0 then
    redis.call('RPUSH', KEYS.ready, unpack(ready))
    add_room(room, -#ready)
    update_notes(now)
  end
  if #entries > 0 then
    note_changes(entries)
    if epoch then
      -- These may be entries that a reader of the list has seen before. See read_order.lua.
      redis.call('HSET', KEYS.resort_state, 'epoch', redis.sha1hex(epoch))
    end
    if keep then
      redis.call('RPUSH', KEYS.order, unpack(entries))
    end
  end
  if keep and #replaced > 0 then
    remove_from_order_list(replaced, typical)
  end
  -- Publishing the deadline 0 also makes idle workers look for retries.
  local next_deadline = has_retries and 0 or earliest()
  if next_deadline then
    announce(channel, math.floor(next_deadline), not has_retries and previous)
  end
  tidy_retries(now)
  return added + #ready + #entries, conflicts
end
