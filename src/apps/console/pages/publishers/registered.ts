import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { unwrap } from '../../../client/index.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import type { Publisher } from './publisher-form.js';

async function readAll(market: string): Promise<Publisher[]> {
  const all: Publisher[] = [];
  let after: string | undefined;
  do {
    const params = { path: { market }, query: { after } };
    const page = await unwrap(client.GET('/v1/markets/{market}/publishers', { params }));
    all.push(...page.publishers);
    after = page.next ?? undefined;
  } while (after !== undefined);
  return all;
}

/** Every registered publisher that the key reaches. */
export function usePublishers(): UseQueryResult<Publisher[], unknown> {
  const { name } = useMarket().market;
  return useQuery({ queryKey: ['publishers', name], queryFn: () => readAll(name) });
}
