import { type Static, Type } from '@sinclair/typebox';
import { Nullable, OneOf } from '../../core/base/schema.js';
import { PHASES } from '../../core/learning/experiments/controller.js';

export const Range = { estimate: Type.Number(), low: Type.Number(), high: Type.Number() };

export const Added = Type.Object({
  added: Nullable(
    Type.Object(Range, {
      description:
        'The billed money that models added over the whole days of the period, against never having used one, once buyers have reacted. With its 95% interval.',
    }),
  ),
  lift: Nullable(
    Type.Object({
      measuredBy: OneOf(['experiment']),
      perAuction: Type.Object(Range, { description: '`added`, for each auction.' }),
      share: Type.Object(
        { estimate: Nullable(Type.Number()), low: Nullable(Type.Number()), high: Nullable(Type.Number()) },
        { description: '`added`, as a share of what there would have been without models.' },
      ),
    }),
  ),
  liftNote: Type.Optional(Type.String({ description: 'Why `lift` is null, and `added` null or zero.' })),
});
export type Added = Static<typeof Added>;

const Change = Nullable(
  Type.Object(Range, { description: 'At full strength, as a share, once it has settled.' }),
);

export const ExperimentReport = Type.Object({
  phase: OneOf(['off', 'waiting', ...PHASES]),
  summary: Type.String({ description: 'What the experiment is doing, in plain words.' }),
  strength: Type.Number({ description: 'How hard the model presses now, from 0 to 1.' }),
  nextDecision: Nullable(Type.String({ description: 'The date on which the strength is next chosen.' })),
  answerBy: Nullable(
    Type.String({ description: 'While measuring, the date by which it will have settled.' }),
  ),
  strengths: Type.Array(
    Type.Object({
      strength: Type.Number(),
      gainAtUnchangedBids: Nullable(
        Type.Number({
          description:
            'As a share of the gain with no model. Null where that is under half of the gain with it.',
        }),
      ),
      lift: Nullable(Type.Object(Range, { description: 'The same, once buyers have reacted.' })),
    }),
  ),
  buyers: Nullable(
    Type.Object({
      summary: Type.String({ description: 'What buyers did, in plain words.' }),
      chanceOfReaction: Type.Number(),
      pricePaid: Change,
      bidLevel: Change,
      bidsPerAuction: Change,
      regular: Type.Integer({
        description: 'Bidders seen on four or more of the last 28 days.',
      }),
      atCeiling: Type.Integer({
        description:
          'Those whose spend stopped at its usual ceiling on the last whole day, as under a budget.',
      }),
      left: Type.Integer({ description: 'Those who did not bid in the last seven of those days.' }),
    }),
  ),
  days: Type.Array(
    Type.Object({
      date: Type.String(),
      strength: Type.Number({ description: "The mean over the day's auctions." }),
      auctions: Type.Integer(),
      gain: Type.Number(),
      gainWithoutModel: Type.Number({ description: 'On the same bids.' }),
      pricePaid: Nullable(Type.Number({ description: 'Money for each slot or unit that was filled.' })),
      bidLevel: Nullable(Type.Number({ description: 'The geometric mean of the bids.' })),
      bidsPerAuction: Type.Number(),
      atCeiling: Nullable(Type.Integer({ description: 'As in `buyers`, at the end of the day.' })),
      left: Nullable(Type.Integer()),
    }),
  ),
});
export type ExperimentReport = Static<typeof ExperimentReport>;
