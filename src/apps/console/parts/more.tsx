import { Button } from '@mantine/core';
import { type InfiniteData, useInfiniteQuery, type UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

type Pages<Page> = UseInfiniteQueryResult<InfiniteData<Page>, unknown>;

/** A list that the service gives a page at a time. */
export function usePages<Page extends { next: string | null }>(
  queryKey: unknown[],
  read: (after: string | undefined) => Promise<Page>,
): Pages<Page> {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => read(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
  });
}

export function MoreButton({ query }: { query: Pages<unknown> }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <Button
      variant="default"
      size="xs"
      mr="auto"
      loading={query.isFetchingNextPage}
      onClick={() => void query.fetchNextPage()}
    >
      Show more
    </Button>
  );
}
