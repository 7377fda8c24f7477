import type { Strength } from '../../core/learning/experiments/totals.js';

/** How an auction stood to the model in service. The numbers are stored, and SQL takes them to be under 16. */
export const ARM = { noModel: 0, model: 1, holdout: 2, shadow: 3, dayOff: 4, exempt: 9 } as const;
export const ARM_COUNT_MAX = 16;

/** The two sides of the holdout, at each strength of the market. On a day off every auction goes without the model. */
export const ARMS_AT: Record<Strength, { served?: number; held: number }> = {
  0: { held: ARM.dayOff },
  0.5: { served: 5, held: 6 },
  0.75: { served: 7, held: 8 },
  1: { served: ARM.model, held: ARM.holdout },
};

const TRAITS: ({ strength: Strength; isServed: boolean } | undefined)[] = [];
for (const [name, { served, held }] of Object.entries(ARMS_AT)) {
  const strength = Number(name) as Strength;
  TRAITS[held] = { strength, isServed: false };
  if (served !== undefined) TRAITS[served] = { strength, isServed: true };
}

/** Whether the model decided the outcome. */
export function isServed(arm: number): boolean {
  return TRAITS[arm]?.isServed === true;
}

/** Whether a model was in service and the experiment kept it out, by lot or for a day off. */
export function isHeldOut(arm: number): boolean {
  return TRAITS[arm]?.isServed === false;
}

/** Whether a model was in service and could have cleared the auction. */
export function isUnderModel(arm: number): boolean {
  return arm !== ARM.noModel && arm !== ARM.exempt;
}

/** The arms that are drawn by lot to go without the model, beside others that have it. */
export const HOLDOUT_ARMS = Object.values(ARMS_AT).flatMap(({ served, held }) => (served ? held : []));

/** The market's strength at the time. */
export function strengthOf(arm: number): Strength {
  return TRAITS[arm]?.strength ?? 0;
}
