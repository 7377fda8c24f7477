import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsOptional, Matches } from 'class-validator';
import { Problem } from '../../core/base/problem.js';
import { Nullable, Time } from '../../core/base/schema.js';
import { PERIOD_PATTERN } from '../../core/contracts/format.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';

class CommitmentsQuery {
  @ApiPropertyOptional({ description: "One period, as an auction's `draw` names it." })
  @IsOptional()
  @Matches(PERIOD_PATTERN, {
    message: "period must be as an auction's draw names it, such as 1800000000-3600",
  })
  period?: string;
}

const CommitmentList = Type.Object({
  commitments: Type.Array(
    Type.Object({
      period: Type.String(),
      startsAt: Time,
      endsAt: Time,
      hash: Type.String({ description: "SHA-256 of the seed's bytes, in hex." }),
      seed: Nullable(Type.String({ description: 'In hex, once the period is over.' })),
    }),
  ),
});

@Controller('v1/markets/:market/commitments')
export class CommitmentsController {
  constructor(private readonly markets: MarketCache) {}

  @Get()
  @Endpoint({
    right: 'read',
    summary: 'The seeds that lotteries are drawn from, newest first',
    answer: CommitmentList,
  })
  async list(
    @Param('market') name: string,
    @Query() query: CommitmentsQuery,
  ): Promise<Static<typeof CommitmentList>> {
    const market = await this.markets.get(name);
    const { format, settings, secret } = market;
    const commitments = format.commitments?.({ settings, secret, nowMs: market.nowMs() }, query.period);
    if (!commitments) throw new Problem('wrong-state', `a ${settings.format} market draws no lotteries`);
    return {
      commitments: commitments.map(({ period, startsAtMs, endsAtMs, hash, seed }) => ({
        period,
        startsAt: new Date(startsAtMs).toISOString(),
        endsAt: new Date(endsAtMs).toISOString(),
        hash,
        seed,
      })),
    };
  }
}
