import { useLocation } from 'wouter';
import { useSearch } from 'wouter/use-browser-location';

/** Ids and names can be any text, so they go in the query. The router's own `useSearchParams` would decode it twice. */
export function useAddressQuery(): URLSearchParams {
  return new URLSearchParams(useSearch());
}

type Choices = Record<string, string | undefined>;

/** What a page keeps in its address, and a way to change some of it. An empty value is removed. */
export function useAddress(): [Choices, (changes: Choices) => void] {
  const choices = Object.fromEntries(useAddressQuery());
  const [path, navigate] = useLocation();
  const change = (changes: Choices): void => {
    const kept = Object.entries({ ...choices, ...changes }).filter(([, value]) => value) as string[][];
    navigate(kept.length > 0 ? `${path}?${new URLSearchParams(kept)}` : path, { replace: true });
  };
  return [choices, change];
}
