-- Posts auctions with ids that are random and never repeat.
-- Arguments: a file of bodies that each lack their id, a file of paths, the token, auctions a request, the seed.
local bodies, heads, count, sent, seed = {}, {}, 1, 0, ""

function init(args)
  for line in io.lines(args[1]) do bodies[#bodies + 1] = line end
  for path in io.lines(args[2]) do
    heads[#heads + 1] = "POST " .. path .. " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " .. args[3]
      .. "\r\nContent-Type: application/json\r\nContent-Length: "
  end
  count, seed = tonumber(args[4]), args[5]
  math.randomseed(tonumber(seed))
end

local function auction()
  sent = sent + 1
  return string.format('{"id":"%08x-%s-%x",%s', math.random(0, 2 ^ 31), seed, sent, bodies[sent % #bodies + 1])
end

function request()
  local body
  if count == 1 then
    body = auction()
  else
    local auctions = {}
    for index = 1, count do auctions[index] = auction() end
    body = '{"auctions":[' .. table.concat(auctions, ",") .. "]}"
  end
  return heads[math.random(#heads)] .. #body .. "\r\n\r\n" .. body
end

local pauseMs = tonumber(os.getenv("PAUSE_MS"))
if pauseMs > 0 then
  function delay() return math.floor(2 * pauseMs * math.random() + 0.5) end
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('\n{"requests":%d,"seconds":%f,"refused":%d,"failed":%d,"p50Ms":%f,"p99Ms":%f}\n',
    summary.requests, summary.duration / 1e6, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end
