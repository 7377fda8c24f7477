/** What a bidder may be told about a person, as bits. Each rule gives a set, and a bidder gets what all of them allow. */
export type Permits = number;

export const PERMIT = {
  /** User ids and device ids. */
  ids: 1,
  /** Age, gender, keywords and segments. */
  profile: 2,
  /** The whole IP address and exact coordinates. */
  preciseLocation: 4,
  /** Any place smaller than the country. */
  roughLocation: 8,
} as const;

export const EVERYTHING: Permits =
  PERMIT.ids | PERMIT.profile | PERMIT.preciseLocation | PERMIT.roughLocation;
/** For a person who has opted out, or has not consented. */
export const ANONYMOUS: Permits = PERMIT.roughLocation;
export const NOTHING: Permits = 0;
