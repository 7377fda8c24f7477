/** The list's address, or with an id one auction's. That keeps the list's filters and page, for the way back. */
export function auctionsAddress(list: URLSearchParams, id?: string): string {
  const query = new URLSearchParams(list);
  if (id === undefined) query.delete('id');
  else query.set('id', id);
  return query.size > 0 ? `auctions?${query}` : 'auctions';
}
