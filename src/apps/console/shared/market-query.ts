import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { OutcryError, unwrap } from '../../client/index.js';
import { api, client, LIVE } from './api.js';
import { useParty } from './context.js';
import type { Market } from './format.js';

/** A key that is limited to bidders or publishers may not read a market's settings, only its outline in the list. */
async function readOutline(name: string): Promise<Market> {
  const { markets } = await unwrap(client.GET('/v1/markets'));
  const outline = markets.find((market) => market.name === name);
  if (!outline) throw new OutcryError(404, { code: 'not-found', detail: `there is no market ${name}` });
  return outline;
}

export function useMarketQuery(name: string | undefined): UseQueryResult<Market, unknown> {
  const party = useParty();
  const params = { path: { market: name ?? '' } };
  const whole = api.useQuery(
    'get',
    '/v1/markets/{market}',
    { params },
    { ...LIVE, enabled: !party && name !== undefined },
  );
  const outline = useQuery({
    ...LIVE,
    queryKey: ['outline', name],
    queryFn: () => readOutline(name!),
    enabled: party !== undefined && name !== undefined,
  });
  return party ? outline : whole;
}
