-- Makes a batch apply once, however often it is sent. KEYS[#KEYS] is the client's receipt for this
-- queue, ARGV[1] the batch's number, which only grows, and ARGV[2] the receipt's lifetime in ms.

-- Gives the stored reply if this batch, or a later one, has been applied.
local function replay(receipt)
  if receipt and tonumber(string.match(receipt, '^%d+')) >= tonumber(ARGV[1]) then
    -- A write, so that a WAIT after it covers the first attempt too.
    redis.call('PEXPIRE', KEYS[#KEYS], ARGV[2])
    return receipt
  end
end

local function sign(reply)
  redis.call('SET', KEYS[#KEYS], reply, 'PX', ARGV[2])
  return reply
end

