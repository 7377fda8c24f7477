import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsOptional } from 'class-validator';
import { Nullable } from '../../core/base/schema.js';
import { IsTime } from '../../platform/runtime/validated.js';
import { Amounts } from '../books/amounts.js';

export class CampaignReportQuery {
  @ApiPropertyOptional({ description: "A date in the market's time zone. Without it, from the start." })
  @IsOptional()
  @IsTime()
  from?: string;

  @ApiPropertyOptional({ description: 'Up to, and not including, this date.' })
  @IsOptional()
  @IsTime()
  to?: string;
}

const CampaignFigures = Type.Object({
  wins: Type.Integer(),
  billedWins: Amounts.properties.billedWins,
  spent: Type.String({ description: 'Its charges, less voids and refunds.' }),
  purchases: Type.Integer(),
  sales: Type.String(),
  returnOnSpend: Nullable(Type.Number({ description: 'Sales for each unit of spend.' })),
});
export type CampaignFigures = Static<typeof CampaignFigures>;

export const CampaignReport = Type.Object({
  total: CampaignFigures,
  days: Type.Array(Type.Object({ day: Type.String(), ...CampaignFigures.properties })),
  items: Type.Array(Type.Object({ item: Type.String(), ...CampaignFigures.properties })),
});
export type CampaignReport = Static<typeof CampaignReport>;

export const AdOutcomes = Type.Object({
  auctions: Type.Integer({ description: 'How many of its latest auctions were read.' }),
  outcomes: Type.Array(
    Type.Object({
      item: Type.String(),
      reason: Type.String({ description: '`won`, or why the ad lost or made no bid.' }),
      count: Type.Integer(),
      auction: Type.String({ description: 'The latest in which that happened.' }),
    }),
    { description: 'The most frequent first.' },
  ),
});
export type AdOutcomes = Static<typeof AdOutcomes>;
