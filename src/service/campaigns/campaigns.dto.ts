import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { IsInt, IsOptional, Length, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Closed, Described, Id, Nullable, OneOf, Time } from '../../core/base/schema.js';
import { CampaignSchema, ChangeSchema } from '../../core/campaigns/campaign.js';
import { OBSTACLES } from '../../core/formats/single-price/terms/ads.js';
import { DryRun, READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { Reading } from '../../files/logs/report.js';

class PageQuery {
  @ApiPropertyOptional()
  @IsInt()
  @Min(1)
  @Max(LIMITS.listLengthMax)
  limit: number = 100;
}

export class CampaignsQuery extends PageQuery {
  @ApiPropertyOptional()
  @IsOptional()
  @Length(1, LIMITS.idLengthMax)
  @Matches(/^[^\0]*$/, { message: 'bidder must not hold control characters' })
  bidder?: string;

  @ApiPropertyOptional({
    description: "Only those whose name, or bidder's name, holds this text in any case.",
  })
  @IsOptional()
  @Matches(/^[^\0]*$/, { message: 'search must not hold control characters' })
  search?: string;

  @ApiPropertyOptional({ description: 'The `next` of the page before.' })
  @IsOptional()
  @Matches(/^[^\0]+$/, { message: 'after must be the next of a page' })
  after?: string;
}

/** For a list that has its newest entry first. */
export class NewestFirstQuery extends PageQuery {
  @ApiPropertyOptional({ description: 'The `next` of the page before.' })
  @IsOptional()
  @Matches(/^\d{1,9}$/, { message: 'after must be the next of a page' })
  after?: string;
}

export class AdQuery {
  @ApiProperty()
  @Length(1, LIMITS.idLengthMax)
  item!: string;
}

const Next = Nullable(Type.String({ description: 'Send it as `after`. Null on the last page.' }));

/** What is shown of a campaign and cannot be set. */
export const CAMPAIGN_STATE = {
  name: Type.String(),
  status: OneOf(['running', ...OBSTACLES]),
  adCount: Type.Integer(),
  spent: Type.String({ description: 'All its charges, less voids and refunds.' }),
  spentToday: Type.String(),
  waived: Type.String({ description: 'What it was not charged, because the money had gone.' }),
  updatedAt: Time,
};

const { ads: _, ...SETTINGS } = CampaignSchema.properties;

export const CampaignSummary = Type.Object({ ...SETTINGS, ...CAMPAIGN_STATE });
export type CampaignSummary = Static<typeof CampaignSummary>;

export const CampaignView = Type.Object({ ...CampaignSchema.properties, ...CAMPAIGN_STATE });
export type CampaignView = Static<typeof CampaignView>;

function removable(fields: Record<string, TSchema>): Record<string, TSchema> {
  return Object.fromEntries(
    Object.entries(fields).map(([field, schema]) => [field, Type.Optional(Nullable(schema))]),
  );
}

export const CampaignPatch = Closed(
  removable(CampaignSchema.properties),
  'The fields to change. Null removes one.',
);

export const AdPatch = Closed(
  { ...removable(CampaignSchema.properties.ads.items.properties), item: Id },
  'The item, and the fields of its ad to change. Null removes one.',
);

export const CampaignList = Type.Object({ campaigns: Type.Array(CampaignSummary), next: Next });
export type CampaignList = Static<typeof CampaignList>;

export const ChangeList = Type.Object({
  changes: Type.Array(Type.Object({ at: Time, actor: Type.String(), ...ChangeSchema.properties })),
  next: Next,
});
export type ChangeList = Static<typeof ChangeList>;

const { auctions: _auctions, ...READ_OPTIONS } = READ_OPTION_FIELDS;

export const UploadQuery = Closed({
  bidder: Type.Optional(Described(Id, 'For new campaigns whose rows name none.')),
  dryRun: DryRun,
  ...READ_OPTIONS,
});
export type UploadQuery = Static<typeof UploadQuery>;

export const UploadView = Type.Object({
  created: Type.Integer({ description: 'Campaigns, as are the next two.' }),
  changed: Type.Integer(),
  unchanged: Type.Integer(),
  ads: Type.Integer({ description: 'In the file.' }),
  adsRemoved: Type.Integer({ description: "Those that the file's campaigns had, and that it leaves out." }),
  ...Reading.properties,
});
export type UploadView = Static<typeof UploadView>;

export const TopUpRequest = Closed({
  id: Id,
  amount: Type.Number({
    minimum: -LIMITS.amountMax,
    maximum: LIMITS.amountMax,
    description: 'A negative amount takes money out.',
  }),
});
export type TopUpRequest = Static<typeof TopUpRequest>;

export const TopUpView = Type.Object({
  id: Type.String(),
  at: Time,
  amount: Type.String(),
  balance: Type.String({ description: 'Just after it.' }),
});
export type TopUpView = Static<typeof TopUpView>;

const Balance = Type.Object({
  bidder: Type.String(),
  balance: Type.String(),
  toppedUp: Type.String(),
  spent: Type.String({
    description: "Its campaigns' charges since the first top-up, less voids and refunds.",
  }),
});
export type Balance = Static<typeof Balance>;

export const BalanceList = Type.Object({ balances: Type.Array(Balance), next: Next });
export type BalanceList = Static<typeof BalanceList>;

export const BalanceView = Type.Object({
  ...Balance.properties,
  topUps: Type.Array(TopUpView, { description: 'Newest first.' }),
  next: Next,
});
export type BalanceView = Static<typeof BalanceView>;
