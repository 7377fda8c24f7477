// Finds a request's privacy signals, in their places under OpenRTB 2.6 and in `ext` under 2.5.
import type { BidRequest } from '../protocol/bid-request.js';
import { alpha3Of } from '../protocol/countries.js';
import { fieldsOf, type JsonObject, listOf, numberOf, textOf } from '../protocol/json.js';
import { isUsSection, sectionsOf, TCF_SECTION, usPermitsOf, usPrivacyPermitsOf } from './gpp.js';
import { ANONYMOUS, EVERYTHING, NOTHING, PERMIT, type Permits } from './permits.js';
import { type Consent, consentOf, NO_CONSENT } from './tcf.js';

/** The EEA, with those of its regions that have codes of their own, and the United Kingdom and Gibraltar. */
const GDPR_COUNTRIES = new Set(
  `AUT BEL BGR HRV CYP CZE DNK EST FIN FRA DEU GRC HUN IRL ITA LVA LTU LUX MLT NLD POL PRT ROU SVK SVN ESP SWE
   ISL LIE NOR ALA GUF GLP MTQ MYT REU MAF GBR GIB`.split(/\s+/),
);
/** The values of iOS's `atts` short of authorised: not determined, restricted and denied. */
const TRACKING_UNAUTHORISED = new Set(['0', '1', '2']);
const ZERO_IFA = '00000000-0000-0000-0000-000000000000';

export interface Privacy {
  /** What any bidder may be told at most. */
  permits: Permits;
  /** Present where the GDPR applies. */
  consent: Consent | undefined;
}

export function privacyOf(request: BidRequest): Privacy {
  const { regs, user, device } = fieldsOf(request);
  const gpp = gppOf(regs);
  let permits = gpp.permits;
  if (valuesOf(regs, 'coppa').some(isOn)) permits = NOTHING;
  if (valuesOf(regs, 'gpc').some(isOn) || limitsTracking(fieldsOf(device))) permits &= ANONYMOUS;
  for (const text of textsOf(regs, 'us_privacy')) permits &= usPrivacyPermitsOf(text);

  const ownText = textsOf(user, 'consent').at(0);
  const text = gpp.namesTcf ? (gpp.tcf ?? ownText) : (ownText ?? gpp.tcf);
  const flags = valuesOf(regs, 'gdpr');
  const hasGdpr =
    flags.some(isOn) ||
    gpp.namesTcf ||
    (!flags.some(isOff) && (isInGdprCountry(device, user) ?? text !== undefined));
  return { permits, consent: hasGdpr ? (text === undefined ? NO_CONSENT : consentOf(text)) : undefined };
}

/** Undefined for a bidder that must not be called. */
export function permitsFor({ permits, consent }: Privacy, vendorId: number | null): Permits | undefined {
  if (!consent) return permits;
  const consented = vendorId !== null && consent.permits.at(vendorId);
  return consented ? consented & permits : undefined;
}

/** Whether Outcry itself may link the person's purchases to these ads. */
export function allowsAttribution({ permits, consent }: Privacy): boolean {
  return Boolean(permits & PERMIT.ids) && (consent?.allowsMeasurement ?? true);
}

export function limitsTracking(device: JsonObject): boolean {
  return (
    valuesOf(device, 'lmt').some(isOn) ||
    TRACKING_UNAUTHORISED.has(textOf(fieldsOf(device.ext).atts) ?? '') ||
    // iOS and Android both give this id to an app that may not track.
    device.ifa === ZERO_IFA
  );
}

function valuesOf(holder: unknown, name: string): unknown[] {
  const fields = fieldsOf(holder);
  return [fields[name], fieldsOf(fields.ext)[name]];
}

function textsOf(holder: unknown, name: string): string[] {
  return valuesOf(holder, name).filter((value): value is string => typeof value === 'string' && value !== '');
}

function isOn(flag: unknown): boolean {
  return flag === 1 || flag === true || flag === '1' || flag === 'true';
}

function isOff(flag: unknown): boolean {
  return flag === 0 || flag === false || flag === '0' || flag === 'false';
}

/** Undefined if the request names no country. */
function isInGdprCountry(device: unknown, user: unknown): boolean | undefined {
  const countries = [device, user].map((holder) => alpha3Of(fieldsOf(fieldsOf(holder).geo).country));
  return countries.some(Boolean) ? countries.some((country) => GDPR_COUNTRIES.has(country!)) : undefined;
}

/** `gpp_sid` lists the sections that apply. Without it, every US section in the string does. */
function gppOf(regs: unknown): { permits: Permits; namesTcf: boolean; tcf?: string } {
  const listed = valuesOf(regs, 'gpp_sid').find((ids) => ids !== undefined && ids !== null);
  const ids = (typeof listed === 'string' ? listed.split(',') : listOf(listed))
    .map((id) => numberOf(id))
    .filter(Number.isInteger);
  const namesTcf = ids.includes(TCF_SECTION);
  const text = textsOf(regs, 'gpp').at(0);
  if (text === undefined) return { permits: EVERYTHING, namesTcf };
  const sections = sectionsOf(text);
  if (!sections)
    return { permits: ids.length === 0 || ids.some(isUsSection) ? ANONYMOUS : EVERYTHING, namesTcf };
  let permits = EVERYTHING;
  for (const [id, section] of sections)
    if (isUsSection(id) && (ids.length === 0 || ids.includes(id))) permits &= usPermitsOf(id, section);
  return { permits, namesTcf, tcf: sections.get(TCF_SECTION) };
}
