import { type World, WORLDS } from './reacting-market.js';

/** The buyers that `outcry simulate buyers` offers. */
export const CROWDS = {
  mixed: { habit: 'have budgets or targets, leave, or do not react', world: WORLDS.mixed },
  budgets: {
    habit: 'keep to daily budgets',
    world: { kinds: ['pacing', 'hard-budget', 'throttling'] },
  },
  targets: { habit: 'bid to a target return on spend', world: WORLDS['return-targets'] },
  fickle: { habit: 'go elsewhere as their margins shrink', world: WORLDS.leaving },
  steady: { habit: 'do not react', world: WORLDS.steady },
} satisfies Record<string, { habit: string; world: Partial<World> }>;

export type CrowdName = keyof typeof CROWDS;
