// What `import … from 'outcry'` gives. Nothing here loads Nest or a database driver.
export type { ModelArtifact, Verdict } from '../../core/contracts/learner.js';
export { LIMITS } from '../../core/base/limits.js';
export { Problem, type ProblemCode } from '../../core/base/problem.js';
export type { Auction, Bid } from '../../core/formats/single-price/terms/request.js';
export {
  type JudgedFit,
  type LearningOptions,
  OfflineMarket,
  type OfflineSettings,
} from './offline-market.js';
