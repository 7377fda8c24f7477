import { MutationCache, QueryClient } from '@tanstack/react-query';
import createQueryHooks, { type MethodResponse } from 'openapi-react-query';
import { createClient, type paths, type ProblemDocument } from '../../client/index.js';
import { dropRefusedToken, readToken, restart } from './token.js';

export const token = readToken();
// A link was pasted over this very page, another tab signed out, or Back brought the page out of the cache.
for (const event of ['hashchange', 'storage', 'pageshow'])
  addEventListener(event, () => readToken() !== token && restart());

export const client = createClient({ url: location.origin, token: token ?? '' });
client.use({
  onResponse: ({ response }) => {
    if (response.status === 401 && token) dropRefusedToken(token);
  },
});
export const api = createQueryHooks(client);

type GetPath = { [Path in keyof paths]: paths[Path] extends { get: object } ? Path : never }[keyof paths];

/** The answer of a GET route. */
export type Answer<Path extends GetPath> = MethodResponse<typeof api, 'get', Path>;

/** Query options for what changes while a page is open. */
export const LIVE = { refetchInterval: 3000 };

/** How long a request that costs the service nothing may go unanswered. */
export const PATIENCE_MS = 6000;

export function codeOf(error: unknown): ProblemDocument['code'] | undefined {
  return (error as Partial<ProblemDocument> | null)?.code;
}

/** Query options that follow a job closely until it ends. */
export function following(isUnfinished: boolean): number {
  return isUnfinished ? 500 : LIVE.refetchInterval;
}

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // The service may well be on this machine, which the browser counts as offline.
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && [undefined, 'overloaded'].includes(codeOf(error)),
    },
    mutations: { networkMode: 'always' },
  },
  // A write that seemed to fail may have been made.
  mutationCache: new MutationCache({ onSettled: () => void queryClient.invalidateQueries() }),
});
