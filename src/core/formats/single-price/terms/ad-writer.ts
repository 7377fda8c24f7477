// Writes an auction's ads as JSON, straight into bytes. Joining strings took a tenth of an auction over 50 items.
import type { AdEntry, NamedCampaign } from './ads.js';
import type { Auction } from './request.js';

const [COMMA, CLOSE_LIST, ZERO] = Buffer.from(',]0');
const JSON_BYTES_PER_UNIT_MAX = 6;
/** More than an ad's numbers and punctuation take. */
const FIELDS_BYTES_MAX = 128;
const SMALL_INTEGER_MAX = 2 ** 31 - 1;

const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** The auction as it was sent, with its ads and never with its user. Flat lists are several times as quick to write. */
export function storedJsonOf(sent: Auction, entries: readonly AdEntry<NamedCampaign>[]): Buffer {
  const { items, user: _, ...rest } = sent;
  const itemIds = items?.map(({ id }) => id);
  const qualities = items?.some(({ quality }) => quality !== undefined)
    ? items.map(({ quality }) => quality)
    : undefined;
  const fields = JSON.stringify(Object.assign(rest, { itemIds, qualities })).slice(0, -1);
  return adsBetween(`${fields},"ads":[`, entries, ']}');
}

/** Each ad is a `StoredAd`, and they stand between the two texts. */
function adsBetween(before: string, entries: readonly AdEntry<NamedCampaign>[], after: string): Buffer {
  // In a loop of its own, so that the processor waits for many of these scattered reads at once.
  let units = before.length + after.length;
  for (const { campaign, item } of entries)
    units += campaign.namesJson.length + (typeof item === 'string' ? item.length : 0);
  const mostBytes = JSON_BYTES_PER_UNIT_MAX * units + FIELDS_BYTES_MAX * entries.length;
  const bytes = mostBytes > scratch.length ? Buffer.allocUnsafe(mostBytes) : scratch;

  let end = writeText(bytes, before, 0);
  for (let at = 0; at < entries.length; at++) {
    const { campaign, item, offer, quality, pacedPercent } = entries[at];
    if (at > 0) bytes[end++] = COMMA;
    end = writeText(bytes, campaign.namesJson, end);
    end = writeField(bytes, item, end);
    bytes[end++] = COMMA;
    end = writeField(bytes, offer, end);
    if (pacedPercent || quality !== undefined) {
      bytes[end++] = COMMA;
      end = quality === undefined ? writeText(bytes, 'null', end) : writeQuality(bytes, quality, end);
    }
    if (pacedPercent) {
      bytes[end++] = COMMA;
      end = writeField(bytes, pacedPercent, end);
    }
    bytes[end++] = CLOSE_LIST;
  }
  end = writeText(bytes, after, end);
  return Buffer.from(bytes.subarray(0, end));
}

/** Each of these returns where it ended. */
function writeText(bytes: Buffer, text: string, start: number): number {
  // A call of `write` costs as much as copying a few dozen characters.
  if (text.length > 64) return start + bytes.write(text, start);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 127) return start + bytes.write(text, start);
    bytes[start + at] = code;
  }
  return start + text.length;
}

function writeField(bytes: Buffer, value: string | number, start: number): number {
  if (typeof value === 'string' || value !== (value & SMALL_INTEGER_MAX))
    return writeText(bytes, JSON.stringify(value), start);
  let end = start + 1;
  for (let power = 10; power <= value; power *= 10) end++;
  for (let at = end - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0)
    bytes[at] = ZERO + (rest % 10);
  return end;
}

/** A learned quality has five or seven decimals, and as a whole number with an exponent it reads back the same. */
function writeQuality(bytes: Buffer, quality: number, start: number): number {
  const isSmall = quality < 0.01;
  const scale = isSmall ? 1e7 : 1e5;
  const steps = Math.round(quality * scale);
  if (steps / scale !== quality) return writeField(bytes, quality, start);
  return writeText(bytes, isSmall ? 'e-7' : 'e-5', writeField(bytes, steps, start));
}
