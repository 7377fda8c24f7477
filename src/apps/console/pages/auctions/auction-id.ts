import { useSearch } from 'wouter/use-browser-location';

/** An id can be any text, so it goes in the query. The router's own `useSearchParams` would decode it twice. */
export function useAuctionId(): string | null {
  return new URLSearchParams(useSearch()).get('id');
}
