// What a model's test showed, in words that stay true whatever is put in service later.
import type { Answer } from '../../shared/api.js';
import type { MarketTools } from '../../shared/context.js';
import { counted, formatChange, sentence } from '../../shared/text.js';

export type Verdict = NonNullable<Answer<'/v1/markets/{market}/refits/{id}'>['verdict']>;

export interface Judged {
  verdict: Verdict;
  notes?: Record<string, unknown>;
}

const PLAIN_WORDS: [RegExp, string][] = [
  [/what is in service/g, 'what was then in service'],
  [/, which the model in service was fitted to/, '. That model had learned from them, which favours it'],
  [/the model in service/g, 'the model then in service'],
  [/held-out auctions/g, 'auctions that it had not seen'],
  [/minSellThrough/g, 'your lowest sell-through'],
];

export function plainReason(reason: string): string {
  return sentence(PLAIN_WORDS.reduce((text, [jargon, plain]) => text.replace(jargon, plain), reason));
}

/** What a gain is counted over: a price by the thousand makes it a CPM. */
export function perAuction({ market }: MarketTools): string {
  // Learning sees bids and their qualities, and not the clicks.
  if (market.priceUnit === 'click') return 'per auction (taking quality as the click rate)';
  return market.priceUnit === 'thousand' ? 'per thousand auctions' : 'per auction';
}

/** First-price floors have no test on old bids, in whatever kind of market they were learned. */
export function isTriedLive({ notes }: Pick<Judged, 'notes'>): boolean {
  return notes?.firstPrice !== undefined;
}

export function wasReplayed(judged: Judged): boolean {
  return !isTriedLive(judged) && judged.verdict.heldOutAuctions > 0;
}

export function changeOf(judged: Judged): number | null {
  const { candidateGain, incumbentGain } = judged.verdict;
  return wasReplayed(judged) && incumbentGain !== 0
    ? (candidateGain - incumbentGain) / Math.abs(incumbentGain)
    : null;
}

export function evidence(judged: Judged, tools: MarketTools): string {
  const { heldOutAuctions, candidateGain, incumbentGain, reason } = judged.verdict;
  if (isTriedLive(judged))
    return `Old bids cannot test a first-price floor, because bidders change their bids when it changes. ${plainReason(reason)}`;
  if (!wasReplayed(judged)) return plainReason(reason);
  const { format, money } = tools;
  const { earned: verb, gainSign: sign } = format.words;
  const change = changeOf(judged);
  const replay = `On ${counted(heldOutAuctions, 'auction')} that it had not seen, at unchanged bids, it ${verb} ${money(sign * candidateGain)} ${perAuction(tools)}, against ${money(sign * incumbentGain)} for what was then in service${change === null ? '' : ` (${formatChange(sign * change)})`}.`;
  // The usual reason for a pass only repeats these figures.
  return reason === 'it beat what is in service on held-out auctions'
    ? replay
    : `${replay} ${plainReason(reason)}`;
}
