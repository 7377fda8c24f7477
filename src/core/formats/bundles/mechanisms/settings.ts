import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { Closed, Label, OneOf } from '../../../base/schema.js';
import type { BaseSettings } from '../../../contracts/settings.js';
import { AUDIT_SETTINGS } from '../../../learning/audit/settings.js';

/** The settings that say what is sold and how it is bid for. Samples and models depend on them. */
export const MarketShape = Closed({
  items: Type.Array(Type.String({ minLength: 1, maxLength: LIMITS.nameLengthMax }), {
    minItems: 1,
    maxItems: LIMITS.bundleItemsMax,
  }),
  bidders: Type.Integer({
    minimum: 1,
    maximum: LIMITS.bundleBiddersMax,
    default: 2,
    description: 'The most bidders in one auction.',
  }),
  valuation: OneOf(['additive', 'unit-demand', 'combinatorial'], { default: 'additive' }),
  bundles: Type.Optional(
    Type.Array(Label, {
      minItems: 1,
      maxItems: LIMITS.bundlesMax,
      description: 'The bundles that a combinatorial bid may name, such as "a+b". By default, all of them.',
    }),
  ),
});
export type MarketShape = Static<typeof MarketShape>;

export const BundleSettingsSchema = Closed({
  ...MarketShape.properties,
  lotteries: Type.Boolean({ default: true, description: 'With false, no outcome is left to chance.' }),
  drawPeriodSeconds: Type.Integer({
    minimum: 1,
    maximum: LIMITS.periodSecondsMax,
    default: 3600,
    description: 'How long one secret seed is drawn from before it is published.',
  }),
  ...AUDIT_SETTINGS,
});
export type BundleSettings = BaseSettings & Static<typeof BundleSettingsSchema>;
