// An audit's own terms, in the words of a reader who does not know its methods.
import type { Sheet } from './sheet.js';

export const SEARCH_NAMES: Record<Sheet['oracles'][number]['family'], string> = {
  gradient: 'Changing the bid step by step',
  policy: 'A bidder that learns to lie',
  'black-box': 'Trial and error',
  'language-model': 'Ideas from a language model',
};

/** By the names that sheets store. */
const SHIFT_NAMES: Record<string, string> = {
  'values × 0.7': 'All values are 30% lower',
  'values × 1.5': 'All values are 50% higher',
  'bidders spread apart, × 0.7 and × 1.3': "Some bidders' values are 30% lower, and others' 30% higher",
  "a bidder's values more correlated": "A bidder's values rise and fall together more",
};

export function shiftName(name: string): string {
  return SHIFT_NAMES[name] ?? name.charAt(0).toUpperCase() + name.slice(1);
}
