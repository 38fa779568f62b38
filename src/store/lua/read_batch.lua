-- Reads at most `most` items by calls of fetch(offset, count), and ends with the item that passes
-- `budget` bytes. Also says whether more may follow.
--
-- Sizes are known only after reading, and large items can follow any number of small ones. So it starts
-- with one item, and no call reads more than a few. `depth` is for a list: how far from its head the items
-- are. Redis has to walk there for each call, so in a list of millions the calls are wider.
local function read_batch(most, budget, fetch, depth)
  local all, count, bytes, step = {}, 0, 0, 1
  local widest = math.max(8, math.floor((depth or 0) / 65536))
  while count < most and bytes < budget do
    step = math.min(step, most - count)
    local part = fetch(count, step)
    for i = 1, #part do
      local item = part[i]
      all[count + i] = item
      bytes = bytes + #item
      if bytes >= budget then
        return all, true
      end
    end
    count = count + #part
    if #part < step then
      return all, false
    end
    local fitting = math.floor((budget - bytes) * count / (bytes + 1))
    step = math.max(1, math.min(3 * count, widest, fitting))
  end
  return all, true
end

-- Reads a batch from the list KEYS[key], from position `from` toward the tail.
local function read_list(key, from, most, budget)
  return read_batch(most, budget, function(offset, count)
    return redis.call('LRANGE', KEYS[key], from + offset, from + offset + count - 1)
  end, from)
end

-- Reads a batch from the sorted set KEYS[key], from rank `from` on. Cloud proxies insist on literal command
-- names, so this cannot be one function with `read_list`.
local function read_set(key, from, most, budget)
  return read_batch(most, budget, function(offset, count)
    return redis.call('ZRANGE', KEYS[key], from + offset, from + offset + count - 1)
  end)
end

-- Turns `items` around in place, and returns it.
local function reverse(items)
  local count = #items
  for i = 1, math.floor(count / 2) do
    items[i], items[count + 1 - i] = items[count + 1 - i], items[i]
  end
  return items
end

-- What one short step reads.
local STEP_ITEMS, STEP_BYTES = 1000, 1048576

-- One step of at most `most` elements of the list KEYS[key], from before position `top` toward the head.
local function read_backward(key, top, most)
  return read_batch(math.min(most, top), STEP_BYTES, function(offset, count)
    return reverse(redis.call('LRANGE', KEYS[key], top - offset - count, top - offset - 1))
  end, top)
end
