import type { TObject } from '@sinclair/typebox';
import type { Random } from '../base/random.js';
import type { Samples } from '../samples/table.js';
import type { BaseSettings } from './settings.js';

/** A model as it is stored. It never changes, and every later release must load it. */
export interface ModelArtifact {
  /** Plain JSON: no typed arrays, NaN or infinities. */
  parameters: unknown;
  /** An ONNX file. */
  network?: Uint8Array;
}

export interface FitContext<Settings, Model> {
  settings: Settings;
  /** Checked against the learner's `optionsSchema`. */
  options: Record<string, unknown>;
  random: Random;
  /** The model in service. */
  incumbent: Model | null;
  /** The notes stored with it, which say how far its samples went. */
  incumbentNotes?: Record<string, unknown>;
  /** A user's own network, already checked, for the model to be built around. */
  upload?: Uint8Array;
  reportProgress(share: number, stage: string): void;
  /** What an interrupted run of this refit last saved. */
  checkpoint?: Uint8Array;
  saveCheckpoint(state: Uint8Array): Promise<void>;
}

/**
 * The finding of a policy in `learning/gate.ts`. Gains are means per held-out auction, in the market's currency.
 * They are at unchanged bids, so buyers who react may take the difference back.
 */
export interface Verdict {
  readonly passed: boolean;
  readonly reason: string;
  readonly heldOutAuctions: number;
  readonly candidateGain: number;
  readonly incumbentGain: number;
  /** Of the difference between the two gains. */
  readonly standardError: number;
}

export interface Fit {
  artifact: ModelArtifact;
  /** Plain JSON for people: what was chosen, and what was left out. */
  notes?: Record<string, unknown>;
  /** Given by a learner whose own folds or experiment already compared it with the incumbent on unseen auctions. */
  verdict?: Verdict;
}

export interface Learner<Settings = BaseSettings, Model = unknown> {
  /** A few plain words for a menu. */
  title: string;
  description: string;
  optionsSchema?: TObject;
  /** The same samples and seed give the same fit. Throws a `too-few-samples` problem that says how many it needs. */
  fit(samples: Samples, context: FitContext<Settings, Model>): Promise<Fit>;
}
