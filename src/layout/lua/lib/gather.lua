-- Reads at most `most` items, or about `budget` bytes, by calls of fetch(offset, count). Sizes are
-- known only after reading, so the steps start small. Also says whether more may follow.
local function gather(most, budget, fetch)
  local all, count, bytes, step = {}, 0, 0, 4
  while count < most and bytes < budget do
    step = math.min(step, most - count)
    local part = fetch(count, step)
    for i = 1, #part do
      local item = part[i]
      all[count + i] = item
      bytes = bytes + #item
    end
    count = count + #part
    if #part < step then
      return all, false
    end
    local fitting = math.floor((budget - bytes) * count / (bytes + 1))
    step = math.max(1, math.min(step * 16, 1000, fitting))
  end
  return all, true
end

-- What one short step reads.
local STEP_ITEMS, STEP_BYTES = 1000, 1048576

