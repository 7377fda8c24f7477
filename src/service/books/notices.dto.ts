import { type Static, Type } from '@sinclair/typebox';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { Amounts } from './amounts.js';
import { Only, PeriodQuery, Cursor, PageLength } from './books.dto.js';

export const NOTICE_STATUSES = ['pending', 'acknowledged', 'failed'] as const;
export type NoticeStatus = (typeof NOTICE_STATUSES)[number];

export class NoticesQuery extends PeriodQuery {
  @Only("Only this bidder's.")
  bidder?: string;
}

export class FailedNoticesQuery extends NoticesQuery {
  @Cursor(/^\d{1,15}-\d{1,9}-\d{1,9}$/, 'a notice')
  after?: string;

  @PageLength('Notices on a page.')
  limit?: number;
}

export const NoticeView = Type.Object({
  id: Type.String({ description: 'Each try sends it in the header `Idempotency-Key`.' }),
  bidder: Type.String(),
  auction: Type.String(),
  winner: Type.Integer({ description: "The win's place in `winners`." }),
  amount: Type.String({ description: 'What its impression charged.' }),
  billedAt: Time,
  status: OneOf(NOTICE_STATUSES),
  tries: Type.Integer(),
  triedAt: Nullable(Time),
  outcome: Nullable(Type.String({ description: 'Of the last try.' })),
  canResend: Type.Boolean({ description: 'It has failed, and its URL is still kept.' }),
});
export type NoticeView = Static<typeof NoticeView>;

export const NoticePage = Type.Object({
  notices: Type.Array(NoticeView),
  next: Nullable(Type.String({ description: 'Send it as `after`. Null on the last page.' })),
});
export type NoticePage = Static<typeof NoticePage>;

const [Count, Money] = [Type.Integer(), Type.String()];

const ReconciledLine = Type.Object({
  billedWins: Amounts.properties.billedWins,
  charged: Type.String({ description: 'What those cost. The next four amounts add up to it.' }),
  acknowledgedWins: Count,
  acknowledged: Money,
  pendingWins: Count,
  pending: Money,
  failedWins: Count,
  failed: Money,
  withoutNoticeWins: Count,
  withoutNotice: Type.String({ description: 'For wins with no `burl` for Outcry to call.' }),
  voided: Amounts.properties.voided,
  refunded: Amounts.properties.refunded,
  total: Type.String({ description: '`charged`, `voided` and `refunded`, as on the statement.' }),
});
export type ReconciledLine = Static<typeof ReconciledLine>;

export const Reconciliation = Type.Object({
  market: Type.String(),
  currency: Type.String(),
  timeZone: Type.String(),
  ...ReconciledLine.properties,
  rows: Type.Array(Type.Object({ day: Type.String(), bidder: Type.String(), ...ReconciledLine.properties })),
});
export type Reconciliation = Static<typeof Reconciliation>;
