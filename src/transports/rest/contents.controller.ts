import { Controller, Get, Param } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { type Caller, PARTIES } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';

const Contents = Type.Object({
  campaigns: Type.Boolean(),
  bidders: Type.Boolean({ description: 'Those that are asked over OpenRTB.' }),
  publishers: Type.Boolean({ description: 'Those that are registered.' }),
  sales: Type.Boolean(),
});
type Contents = Static<typeof Contents>;

@Controller('v1/markets/:market/contents')
export class ContentsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly database: Database,
  ) {}

  @Get()
  @Endpoint({
    right: 'read',
    checksParties: PARTIES,
    summary: 'Whether a market has any campaigns, bidders, publishers and sales that the token may see',
    answer: Contents,
  })
  async read(@Param('market') name: string, @WhoCalls() caller: Caller): Promise<Contents> {
    // Null stands for every name. A key for one side reaches no name of the other.
    const [bidders, publishers] = PARTIES.map((party) => (caller.party ? caller[party] : null));
    const [contents] = await this.database.query<Contents>(
      `SELECT EXISTS (SELECT FROM campaigns WHERE market_id = $1 AND settings IS NOT NULL
           AND ($2::text[] IS NULL OR bidder = ANY ($2))) AS campaigns,
         EXISTS (SELECT FROM bidders WHERE market_id = $1 AND ($2 IS NULL OR name = ANY ($2))) AS bidders,
         EXISTS (SELECT FROM publishers WHERE market_id = $1 AND NOT removed
           AND ($3::text[] IS NULL OR id = ANY ($3))) AS publishers,
         $4 AND EXISTS (SELECT FROM sales WHERE market_id = $1) AS sales`,
      [(await this.markets.get(name)).id, bidders, publishers, caller.party !== 'publishers'],
    );
    return contents;
  }
}
