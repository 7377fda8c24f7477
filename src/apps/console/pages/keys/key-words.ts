import type { components } from '../../../client/index.js';

export type Right = components['schemas']['NewKey']['rights'][number];
export type Reach = Record<'markets' | 'autobidders' | 'bidders' | 'publishers', string[] | null>;

export const RIGHTS: Record<Right, [label: string, description: string]> = {
  read: ['Read', 'See this console, reports and auctions.'],
  auction: ['Run auctions', 'For the systems that send auctions and events.'],
  storefront: ['Show sponsored listings', "Through Topsort's SDKs, from a page or an app."],
  observe: ['Report observations', 'For auctions that ran elsewhere, as in Prebid.'],
  bid: ['Bid', 'Manage campaigns, bid in sales, and spend an autobidder’s budget.'],
  admin: ['Administer', 'All of the above, and change settings and models.'],
};

function listed(noun: string, names: string[] | null): string | undefined {
  return names?.length ? `the ${noun}${names.length > 1 ? 's' : ''} ${names.join(', ')}` : undefined;
}

export function reachOf({ markets, autobidders, bidders, publishers }: Reach): string {
  const places = [listed('market', markets), listed('autobidder', autobidders)].filter(Boolean).join(' and ');
  if (bidders?.length) return `Bids of ${bidders.join(', ')}, in ${places || 'every market'}`;
  if (publishers?.length) return `Auctions of ${publishers.join(', ')}, in ${places || 'every market'}`;
  return places ? `Only ${places}` : 'Everything';
}
