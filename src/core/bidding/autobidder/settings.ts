import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../base/money.js';
import { invalid } from '../../base/problem.js';
import { Amount, Closed, Described, OneOf } from '../../base/schema.js';
import { nodeCountMax } from './solver.js';

/** The first of each list is the default. */
export const LEARNER_NAMES = {
  full: ['tracking-leader', 'leader', 'exponential-weights'],
  bandit: ['tracking-optimistic', 'optimistic', 'residual', 'known-contexts', 'unknown-contexts'],
} as const;

export type LearnerName = (typeof LEARNER_NAMES)[keyof typeof LEARNER_NAMES][number];

export const PositiveAmount = Type.Number({ minimum: 0.000001, maximum: LIMITS.amountMax });

export const Values = Type.Array(Amount, {
  minItems: 1,
  maxItems: LIMITS.autobidderUnitsMax,
  description: 'What each further unit is worth, never rising.',
});

export const AutobidderSettingsSchema = Closed({
  maxUnits: Type.Integer({ minimum: 1, maximum: LIMITS.autobidderUnitsMax }),
  priceStep: Described(PositiveAmount, 'Every price is a multiple of this.'),
  minPrice: Type.Optional(Described(Amount, 'The lowest price that it bids, other than 0.')),
  maxValue: Described(PositiveAmount, 'The most that a unit is ever worth.'),
  alpha: Type.Number({ minimum: 0, maximum: 1, description: 'Utility is value less alpha times payment.' }),
  rounds: Type.Integer({
    minimum: 1,
    maximum: LIMITS.autobidderRoundsMax,
    description: 'The rounds over which the budget is spread.',
  }),
  budget: Type.Optional(Amount),
  feedback: OneOf(['full', 'bandit']),
  seed: Type.Optional(Type.Integer()),
  currency: Type.Optional(Type.String({ pattern: '^[A-Z]{3}$', description: 'USD unless given.' })),
  kafka: Type.Optional(
    Type.Boolean({ description: 'Lets auctions from Kafka, which carry no key, name it.' }),
  ),
  retentionDays: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: 36_500,
      description: 'Delete rounds this long after they close. Without it they are kept.',
    }),
  ),
  learner: Type.Optional(OneOf([...LEARNER_NAMES.full, ...LEARNER_NAMES.bandit])),
  pacing: Type.Optional(OneOf(['paced', 'plain'])),
  rate: Type.Optional(
    Type.Number({ exclusiveMinimum: 0, maximum: 1000, description: 'A multiple of the base learning rate.' }),
  ),
  contexts: Type.Optional(
    Type.Array(Closed({ values: Values, weight: Type.Number({ minimum: 1e-9, maximum: 1e9 }) }), {
      minItems: 1,
      maxItems: LIMITS.autobidderContextsMax,
      description: 'For known-contexts: the values that a round can bring, and how often.',
    }),
  ),
});

export type AutobidderSettings = Static<typeof AutobidderSettingsSchema>;

/** Checked settings, with defaults filled in and money in micros. */
export interface Plan {
  unitCount: number;
  /** The number of prices, from 0 up to `maxValue`. */
  levelCount: number;
  /** The steps between 0 and `minPrice`, which have no level. */
  skippedSteps: number;
  stepMicros: number;
  maxValueMicros: number;
  /** Infinity without a budget. */
  budgetMicros: number;
  alpha: number;
  rounds: number;
  feedback: AutobidderSettings['feedback'];
  learner: LearnerName;
  pacing: 'paced' | 'plain';
  rate: number | undefined;
  seed: number;
  currency: string;
  contexts: Context[];
}

export interface Context {
  valuesMicros: number[];
  weight: number;
}

export function planOf(settings: AutobidderSettings): Plan {
  const [stepMicros, maxValueMicros] = [toMicros(settings.priceStep), toMicros(settings.maxValue)];
  const skippedSteps = Math.max(0, Math.ceil(toMicros(settings.minPrice ?? 0) / stepMicros) - 1);
  const plan: Plan = {
    unitCount: settings.maxUnits,
    levelCount: Math.floor(maxValueMicros / stepMicros) + 1 - skippedSteps,
    skippedSteps,
    stepMicros,
    maxValueMicros,
    budgetMicros: toMicros(settings.budget ?? Infinity),
    alpha: settings.alpha,
    rounds: settings.rounds,
    feedback: settings.feedback,
    learner: settings.learner ?? LEARNER_NAMES[settings.feedback][0],
    pacing: settings.pacing ?? 'paced',
    rate: settings.rate,
    seed: settings.seed ?? 0,
    currency: settings.currency ?? 'USD',
    contexts: [],
  };
  plan.contexts = (settings.contexts ?? []).map(({ values, weight }, at) => ({
    valuesMicros: valuesMicrosOf(plan, values, `contexts[${at}].values`),
    weight,
  }));
  checkPlan(plan);
  return plan;
}

function checkPlan(plan: Plan): void {
  const learners: readonly string[] = LEARNER_NAMES[plan.feedback];
  if (!learners.includes(plan.learner))
    throw invalid(`learner must be one of ${learners.join(', ')} under ${plan.feedback} feedback`);
  if ((plan.learner === 'known-contexts') !== plan.contexts.length > 0)
    throw invalid('contexts and the learner known-contexts must be given together');
  if (plan.levelCount < 2)
    throw invalid(
      `${plan.skippedSteps > 0 ? 'minPrice, rounded up to a step,' : 'priceStep'} must be at most maxValue`,
    );
  if (plan.unitCount * plan.maxValueMicros > AMOUNT_MAX_MICROS)
    throw invalid(`maxUnits times maxValue must be at most ${LIMITS.amountMax}`);
  const size = plan.unitCount * (plan.levelCount - 1);
  if (size > LIMITS.autobidderSizeMax)
    throw invalid(
      `maxUnits * (maxValue - minPrice) / priceStep is ${size}, over ${LIMITS.autobidderSizeMax}: raise priceStep or minPrice`,
    );
  if (nodesPerRound(plan) > LIMITS.autobidderNodesMax)
    throw invalid('contexts has too many entries for this size: give fewer, or raise priceStep');
}

export function nodesPerRound(plan: Plan): number {
  return nodeCountMax(plan.unitCount, plan.levelCount) * (1 + plan.contexts.length);
}

/** Reads a list such as 9,7.5,4. */
export function parseValues(list: string, field: string): number[] {
  const values = list.split(',').map((value) => (value.trim() ? Number(value) : NaN));
  if (values.every((value) => value >= 0)) return values;
  throw invalid(`${field} must be amounts with commas between them, such as 9,7.5,4`);
}

/** Checks the values that a round brings. */
export function roundValuesMicros(plan: Plan, values: readonly number[], field = 'values'): number[] {
  const valuesMicros = valuesMicrosOf(plan, values, field);
  if (
    plan.contexts.length > 0 &&
    !plan.contexts.some((known) => known.valuesMicros.join() === valuesMicros.join())
  )
    throw invalid(`${field} must be those of one of the contexts`);
  return valuesMicros;
}

function valuesMicrosOf(plan: Plan, values: readonly number[], field: string): number[] {
  if (values.length < 1 || values.length > plan.unitCount)
    throw invalid(`${field} must have from 1 to ${plan.unitCount} (maxUnits) entries`);
  const valuesMicros = values.map(toMicros);
  for (const [unit, valueMicros] of valuesMicros.entries()) {
    if (valueMicros > (unit === 0 ? plan.maxValueMicros : valuesMicros[unit - 1]))
      throw invalid(`${field}[${unit}] is above ${unit ? 'the value before it' : 'maxValue'}`);
  }
  return valuesMicros;
}
