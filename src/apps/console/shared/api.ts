import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import createQueryHooks, { type MethodResponse } from 'openapi-react-query';
import { createClient, type paths, type ProblemDocument } from '../../client/index.js';
import { readToken, signOut } from './token.js';

export const token = readToken();
// A link pasted over this very page changes only its fragment.
addEventListener('hashchange', () => readToken() !== token && location.reload());

export const client = createClient({ url: location.origin, token: token ?? '' });
export const api = createQueryHooks(client);

type GetPath = { [Path in keyof paths]: paths[Path] extends { get: object } ? Path : never }[keyof paths];

/** The answer of a GET route. */
export type Answer<Path extends GetPath> = MethodResponse<typeof api, 'get', Path>;

/** Query options for what changes while a page is open. */
export const LIVE = { refetchInterval: 3000 };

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
  queryCache: new QueryCache({ onError: (error) => codeOf(error) === 'unauthenticated' && signOut() }),
  // A write that seemed to fail may have been made.
  mutationCache: new MutationCache({ onSettled: () => void queryClient.invalidateQueries() }),
});
