import { toMicros } from './money.js';

/** Without a price step, prices move by one micro. */
export function priceStepMicrosOf({ priceStep }: { priceStep?: number }): number {
  return priceStep === undefined ? 1 : toMicros(priceStep);
}

/** For a bid, which is the most that its bidder will pay. */
export function downToStep(micros: number, priceStepMicros: number): number {
  return Math.floor(micros / priceStepMicros) * priceStepMicros;
}

/** For a floor or a threshold, which is the least that the seller will take. */
export function upToStep(micros: number, priceStepMicros: number): number {
  return Math.ceil(micros / priceStepMicros) * priceStepMicros;
}
