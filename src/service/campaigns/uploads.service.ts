import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import type { Campaign, Change } from '../../core/campaigns/campaign.js';
import type { ByteSource } from '../../files/logs/bytes.js';
import { problemAt, shown } from '../../files/logs/options.js';
import type { Caller } from '../../platform/auth/caller.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import type { Market } from '../markets/market.js';
import { type CampaignRows, readCampaignFile } from './campaign-file.js';
import type { UploadQuery, UploadView } from './campaigns.dto.js';
import {
  campaignFrom,
  CampaignsService,
  checkedName,
  checkTakesCampaigns,
  type Edit,
} from './campaigns.service.js';

/** Sets many campaigns from one file: all of them, or none. */
@Injectable()
export class CampaignUploads {
  private arrivingCount = 0;

  constructor(private readonly campaigns: CampaignsService) {}

  async upload(market: Market, bytes: ByteSource, query: UploadQuery, caller: Caller): Promise<UploadView> {
    checkTakesCampaigns(market);
    if (this.arrivingCount >= LIMITS.campaignFilesAtOnceMax)
      throw new Problem(
        'overloaded',
        `${LIMITS.campaignFilesAtOnceMax} files of campaigns are already arriving`,
      );
    this.arrivingCount++;
    try {
      return await this.apply(market, bytes, query, caller);
    } finally {
      this.arrivingCount--;
    }
  }

  private async apply(
    market: Market,
    bytes: ByteSource,
    query: UploadQuery,
    caller: Caller,
  ): Promise<UploadView> {
    const {
      dryRun,
      bidder = caller.bidders.length === 1 ? caller.bidders[0] : undefined,
      ...options
    } = query;
    const { campaigns, reading } = await readCampaignFile(bytes, market, options);
    const results = new Map<string, Campaign>();
    const edits = new Map<string, Edit>();
    await mapInTurns(campaigns, ([name, rows]) => {
      atLine(name, rows, () => checkedName(name));
      edits.set(name, (before) => {
        const campaign = atLine(name, rows, () => campaignFrom(merged(before, rows, bidder), market));
        results.set(name, campaign);
        return campaign;
      });
    });
    const changes = await this.campaigns.edit(market, edits, caller, dryRun === 'true');
    const created = changes.filter(({ action }) => action === 'created').length;
    return {
      created,
      changed: changes.length - created,
      unchanged: campaigns.size - changes.length,
      ads: [...results.values()].reduce((count, { ads }) => count + ads.length, 0),
      adsRemoved: sum(await mapInTurns(changes, removedCountOf)),
      ...reading,
      notes: [...reading.notes, ...(await notesOn(results))],
    };
  }
}

function removedCountOf({ ads }: Change): number {
  return Object.values(ads).filter(({ to }) => to === undefined).length;
}

/** The file's rows are the campaign's ads. What the file has no column for stays as it was. */
function merged(
  before: Campaign | undefined,
  { settings, ads }: CampaignRows,
  bidder: string | undefined,
): object {
  const earlier = new Map(before?.ads.map((ad) => [ad.item, ad]));
  const filled = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  return filled({
    ...before,
    ...settings,
    bidder: settings.bidder ?? before?.bidder ?? bidder,
    ads: [...ads.values()].map((ad) => filled({ ...earlier.get(ad.item), ...ad })),
  });
}

/** Says where in the file a refused campaign is, and names an ad by its item. */
function atLine<Result>(name: string, { line, ads }: CampaignRows, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const detail = error.message.replace(
      /^ads\[(\d+)\]\./,
      (_, at: string) => `for ${shown([...ads.keys()][+at])}, `,
    );
    throw problemAt(line, `the campaign ${shown(name)}: ${detail}`);
  }
}

const DOUBTS: [note: string, applies: (campaign: Campaign) => boolean][] = [
  ['No budget is set', ({ budget, dailyBudget }) => (budget ?? dailyBudget) === undefined],
  ['The end is a date, which is itself not included,', ({ endsAt }) => endsAt?.includes(':') === false],
  [
    'A category holds a comma, and is one category, since only ; and | part them,',
    ({ ads }) => ads.some(({ categories }) => categories?.some((category) => category.includes(','))),
  ],
];

async function notesOn(campaigns: Map<string, Campaign>): Promise<string[]> {
  const notes: string[] = [];
  for (const [note, applies] of DOUBTS) {
    const names: string[] = [];
    await mapInTurns(campaigns, ([name, campaign]) => applies(campaign) && names.push(name));
    if (names.length > 0)
      notes.push(`${note} in ${shown(names[0])}${names.length > 1 ? ` and ${names.length - 1} more` : ''}.`);
  }
  return notes;
}
