import { ADMIN_SCENES } from './admin.js';
import { AUCTION_SCENES } from './auctions.js';
import { PARTNER_SCENES } from './partners.js';
import { operationOf, type Scene } from './scene.js';
import { SELLER_SCENES } from './sellers.js';
import { OPERATIONS } from './sizes.js';

export const SCENES: Record<string, Scene> = {
  ...AUCTION_SCENES,
  ...SELLER_SCENES,
  ...PARTNER_SCENES,
  ...ADMIN_SCENES,
};

export function operationsWithoutCase() {
  const covered = new Set(Object.values(SCENES).flatMap(({ steps }) => steps.map(operationOf)));
  return [...OPERATIONS.keys()].filter((operation) => !covered.has(operation));
}
