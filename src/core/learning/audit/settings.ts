import { type Static, type TObject, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';

/** The settings of any format that can serve a network, which is only approximately truthful. */
export const AUDIT_SETTINGS = {
  regretBudget: Type.Optional(
    Type.Number({
      minimum: 0,
      maximum: LIMITS.amountMax,
      description:
        'The most that a bidder may gain by misreporting, as a mean per auction. By default, a thousandth of a high bid.',
    }),
  ),
  auditEverySeconds: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: LIMITS.periodSecondsMax,
      description:
        'How often what is in service is audited, on recent bids. By default daily, and only a network.',
    }),
  ),
};

export type AuditSettings = Static<TObject<typeof AUDIT_SETTINGS>>;
