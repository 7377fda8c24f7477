// The first release kept an OpenRTB auction's markup and billing URLs with it for good. They now go into parts that expire.
import { LIMITS } from '../../core/base/limits.js';
import type { Delivery, Win } from '../../core/billing/billing.js';
import { type Answer, bareAnswerOf } from '../journal/bare-answer.js';
import { ANSWER_PART, type KeptPart } from '../journal/kept-parts.js';
import { DAY_MS, MINUTE_MS } from '../markets/calendar.js';

interface FirstReceipt {
  answer?: Answer | null;
  billing?: { bid: string; burl: string; macros: object }[];
}

interface SplitReceipt {
  attachment: string;
  deliveries: Delivery[];
  keptParts: KeptPart[];
}

export function splitReceipt(attachment: string, wins: Win[], atMs: number, tokenDays: number): SplitReceipt {
  const { billing = [], answer, ...rest }: FirstReceipt = JSON.parse(attachment).openrtb;
  const notices = wins.map((win) => billing.find(({ bid }) => bid === win.bid));
  const keptParts = notices.flatMap((notice, part) =>
    notice
      ? {
          part,
          expiresAtMs: atMs + tokenDays * DAY_MS,
          content: JSON.stringify({ burl: notice.burl, macros: notice.macros }),
        }
      : [],
  );
  if (answer)
    keptParts.push({
      part: ANSWER_PART,
      expiresAtMs: atMs + LIMITS.markupMinutes * MINUTE_MS,
      content: JSON.stringify(answer),
    });
  return {
    attachment: JSON.stringify({ openrtb: { ...rest, answer: answer && bareAnswerOf(answer) } }),
    deliveries: notices.map((notice) => ({ expirySeconds: 0, hasNotice: notice !== undefined })),
    keptParts,
  };
}
