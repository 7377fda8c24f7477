import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../base/limits.js';
import { Problem } from '../base/problem.js';
import { checkerFor, Closed, Described, Id, Label, OneOf, RULE } from '../base/schema.js';
import { checkedPurchase, type Purchase } from './purchases.js';

export const EVENT_TYPES = ['impression', 'click', 'void', 'refund'] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export const EventRequest = Closed({
  id: Type.Optional(
    Described(Id, 'A repeated id is answered as before. Only an event sent with no key may leave it out.'),
  ),
  type: OneOf(EVENT_TYPES),
  token: Type.Optional(
    Type.String({
      maxLength: 4096,
      description: "A winner's token, in place of `auction`, `bidder` and `bid`.",
    }),
  ),
  auction: Type.Optional(Id),
  publisher: Type.Optional(
    Described(Label, 'Whose auction it is, where several publishers have used its id.'),
  ),
  bidder: Type.Optional(Label),
  bid: Type.Optional(
    Type.String({ description: "Which of the bidder's winning bids. A void without it is for all of them." }),
  ),
  winner: Type.Optional(
    Type.Integer({
      minimum: 0,
      description: "The win's place in `winners`, from 0, where `bid` cannot tell.",
    }),
  ),
  amount: Type.Optional(
    Type.Union(
      [
        Type.Number({ exclusiveMinimum: 0, maximum: LIMITS.amountMax * LIMITS.slotsMax }),
        Type.String({ pattern: '^\\d{1,13}(\\.\\d{1,9})?$' }),
      ],
      {
        description: 'Of a refund. Without it, all that is still billed.',
        [RULE]: 'must be a positive number, or a decimal string such as "0.05"',
      },
    ),
  ),
  reason: Type.Optional(
    Type.String({ maxLength: LIMITS.reasonLengthMax, description: 'Shown with the charge.' }),
  ),
});
export type EventRequest = Static<typeof EventRequest>;

/** An event as it is stored. A token has been read into its auction and winner. */
export type AuctionEvent = Omit<EventRequest, 'token'> & { auction: string };

const checkFields = checkerFor(EventRequest);

export function checkedEvent(body: unknown): EventRequest | Purchase {
  const { type } = Object(body);
  if (type === 'purchase') return checkedPurchase(body);
  if (type !== undefined && !EVENT_TYPES.includes(type))
    throw new Problem('invalid-input', `type must be one of ${EVENT_TYPES.join(', ')}, purchase`);
  const event = checkFields(body);
  const isByToken = event.token !== undefined;
  const names = isByToken
    ? (['auction', 'bidder', 'bid', 'winner', 'publisher'] as const)
    : (['auction', 'bidder'] as const);
  const misplaced = names.find((name) => (event[name] !== undefined) === isByToken);
  if (misplaced)
    throw new Problem(
      'invalid-input',
      isByToken ? `token stands in place of ${misplaced}: send one or the other` : `${misplaced} is required`,
    );
  if (event.amount !== undefined && event.type !== 'refund')
    throw new Problem('invalid-input', 'only a refund has an amount');
  return event;
}
