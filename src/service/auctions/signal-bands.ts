// Bands are fixed in advance, so that totals can be kept by band: two to each doubling, on both sides of zero.
// Their numbers are stored.

const BANDS_PER_DOUBLING = 2;
/** Smaller magnitudes share band 1 with zero, and larger ones share the last band. */
const DOUBLINGS_EACH_WAY = 64;
const OFFSET = BANDS_PER_DOUBLING * DOUBLINGS_EACH_WAY + 1;

export const NO_SIGNAL_BAND = 0;

/** Bands rise with the signal. */
export function signalBandOf(signal: number | undefined): number {
  if (signal === undefined || Number.isNaN(signal)) return NO_SIGNAL_BAND;
  const band = Math.floor(BANDS_PER_DOUBLING * Math.log2(Math.abs(signal))) + OFFSET;
  return (signal < 0 ? -1 : 1) * Math.max(1, Math.min(2 * OFFSET, band));
}

export function signalRangeOf(band: number): [from: number, to: number] {
  const edge = (index: number): number => (index === 1 ? 0 : 2 ** ((index - OFFSET) / BANDS_PER_DOUBLING));
  return band > 0 ? [edge(band), edge(band + 1)] : [-edge(1 - band), -edge(-band)];
}
