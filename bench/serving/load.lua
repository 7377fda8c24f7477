-- Posts auctions with ids that are random and never repeat.
-- Arguments: a file of bodies that each lack their id, a file of paths, the token, auctions a request, the seed.
-- A body that holds SAME_ID is an event, for the auction that got the same id in a run with the same seed.
-- Bodies are built once and only their ids are written anew, or making batches would take half a core from the service.
local ffi = require("ffi")

local ID_LENGTH = 20
local SAME_ID = string.rep("@", ID_LENGTH)
local HEX = ffi.new("char[17]", "0123456789abcdef")
local templates, heads, requests, sent, seed = {}, {}, 0, 0, 0

local function template(bodies, first, count)
  local list = bodies[1]:find(SAME_ID) and "events" or "auctions"
  local text, idOffsets, copyOffset = count > 1 and '{"' .. list .. '":[' or "", {}, bodies[1]:find(SAME_ID)
  for index = 0, count - 1 do
    text = text .. (index > 0 and "," or "") .. '{"id":"'
    idOffsets[index + 1] = #text
    text = text .. string.rep("-", ID_LENGTH) .. '",' .. bodies[(first + index) % #bodies + 1]
  end
  text = text .. (count > 1 and "]}" or "")
  return { bytes = ffi.new("char[?]", #text + 1, text), length = #text, idOffsets = idOffsets, copyOffset = copyOffset }
end

function init(args)
  local bodies, count = {}, tonumber(args[4])
  for line in io.lines(args[1]) do bodies[#bodies + 1] = line end
  for first = 0, #bodies - 1, count do templates[#templates + 1] = template(bodies, first, count) end
  for path in io.lines(args[2]) do
    heads[#heads + 1] = "POST " .. path .. " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " .. args[3]
      .. "\r\nContent-Type: application/json\r\nContent-Length: "
  end
  seed = tonumber(args[5])
  math.randomseed(seed)
end

local function writeHex(bytes, at, digits, value)
  for digit = 0, digits - 1 do bytes[at + digit] = HEX[bit.band(bit.rshift(value, 4 * digit), 15)] end
end

function request()
  requests = requests + 1
  local body = templates[requests % #templates + 1]
  for _, at in ipairs(body.idOffsets) do
    sent = sent + 1
    writeHex(body.bytes, at, 8, math.random(0, 2 ^ 31 - 1))
    writeHex(body.bytes, at + 9, 3, seed)
    writeHex(body.bytes, at + 13, 7, sent)
    if body.copyOffset then ffi.copy(body.bytes + at + ID_LENGTH + 1 + body.copyOffset, body.bytes + at, ID_LENGTH) end
  end
  return heads[math.random(#heads)] .. body.length .. "\r\n\r\n" .. ffi.string(body.bytes, body.length)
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
