-- Makes a batch apply once, however often it is sent. KEYS.receipt has the reply to the sender's last
-- batch, which starts with that batch's number. ARGV.batch is this batch's number, which only grows, and
-- ARGV.lifetime is the receipt's, in ms.

-- Given what KEYS.receipt holds, returns it if this batch, or a later one, has been applied.
local function earlier_reply(receipt)
  if receipt and tonumber(string.match(receipt, '^%d+')) >= tonumber(ARGV.batch) then
    -- A write, so that a WAIT after it covers the first attempt too.
    redis.call('PEXPIRE', KEYS.receipt, ARGV.lifetime)
    return receipt
  end
end

local function store_receipt(reply)
  redis.call('SET', KEYS.receipt, reply, 'PX', ARGV.lifetime)
  return reply
end
