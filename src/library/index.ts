// What `import … from 'outcry'` gives. Nothing here loads Nest or a database driver.
export type { ModelArtifact, Verdict } from '../core/format.js';
export { LIMITS } from '../core/limits.js';
export { Problem, type ProblemCode } from '../core/problem.js';
export type { Auction, Bid } from '../core/single-parameter/request.js';
export {
  type JudgedFit,
  type LearningOptions,
  OfflineMarket,
  type OfflineSettings,
} from './offline-market.js';
