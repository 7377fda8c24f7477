import {
  Bot,
  Brain,
  ShieldCheck,
  ChartColumn,
  Database,
  FlaskConical,
  Gavel,
  KeyRound,
  LayoutGrid,
  type LucideIcon,
  Megaphone,
  Newspaper,
  RadioTower,
  ReceiptText,
  SlidersHorizontal,
  Stamp,
  Wallet,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { toolsFor } from './formats/registry.js';
import { AuctionsPage } from './pages/auctions/auctions-page.js';
import { WhatIfPage } from './pages/auctions/what-if-page.js';
import { AuditsPage } from './pages/audits-page.js';
import { AutobiddersPage } from './pages/autobidders/autobidders-page.js';
import { BillingPage } from './pages/billing/billing-page.js';
import { CampaignsPage } from './pages/campaigns/campaigns-page.js';
import { DataPage } from './pages/data/data-page.js';
import { KeysPage } from './pages/keys/keys-page.js';
import { MarketsPage } from './pages/markets/markets-page.js';
import { ModelsPage } from './pages/models/models-page.js';
import { OverviewPage } from './pages/overview/overview-page.js';
import { OwnTrafficPage } from './pages/partners/own-traffic-page.js';
import { PartnersPage } from './pages/partners/partners-page.js';
import { OwnEarningsPage } from './pages/publishers/own-earnings-page.js';
import { PublishersPage } from './pages/publishers/publishers-page.js';
import { SalesPage } from './pages/sales/sales-page.js';
import { SettingsPage } from './pages/settings/settings-page.js';
import { type Answer, api } from './shared/api.js';
import { partyOf, type Session, useHas, useParty } from './shared/context.js';
import type { ConsoleFormat, Market } from './shared/format.js';

export interface PageRoute {
  path: string;
  label: string;
  icon: LucideIcon;
  component: ComponentType;
}

export function generalPages(session: Session): PageRoute[] {
  const { rights, reachesAll, markets, autobidders } = session;
  const isForAutobidders = autobidders !== undefined && !partyOf(session);
  return [
    (!isForAutobidders || markets !== undefined) && {
      path: 'markets',
      label: 'Markets',
      icon: LayoutGrid,
      component: MarketsPage,
    },
    (reachesAll || isForAutobidders) && {
      path: 'autobidders',
      label: 'Autobidders',
      icon: Bot,
      component: AutobiddersPage,
    },
    reachesAll &&
      rights.includes('admin') && { path: 'keys', label: 'Keys', icon: KeyRound, component: KeysPage },
  ].filter((page) => page !== false);
}

const BILLING = { path: 'billing', label: 'Billing', icon: ReceiptText, component: BillingPage };
const CAMPAIGNS = { path: 'campaigns', label: 'Campaigns', icon: Megaphone, component: CampaignsPage };

function auctionsOf({ words }: ConsoleFormat): PageRoute {
  return { path: 'auctions', label: words.auctions, icon: Gavel, component: AuctionsPage };
}

function salesOf({ sale }: ConsoleFormat): PageRoute {
  return { path: 'sales', label: sale.words.sales, icon: Stamp, component: SalesPage };
}

function operatorPages(format: ConsoleFormat): PageRoute[] {
  return [
    { path: 'overview', label: 'Overview', icon: ChartColumn, component: OverviewPage },
    BILLING,
    format.takesCampaigns && CAMPAIGNS,
    format.sellsByOpenRtb && {
      path: 'partners',
      label: 'Partners',
      icon: RadioTower,
      component: PartnersPage,
    },
    format.sellsByOpenRtb && {
      path: 'publishers',
      label: 'Publishers',
      icon: Newspaper,
      component: PublishersPage,
    },
    salesOf(format),
    format.learning && { path: 'data', label: 'Bid logs', icon: Database, component: DataPage },
    format.learning && { path: 'models', label: 'Models', icon: Brain, component: ModelsPage },
    auctionsOf(format),
    { path: 'what-if', label: 'What if', icon: FlaskConical, component: WhatIfPage },
    { path: 'audits', label: 'Audits', icon: ShieldCheck, component: AuditsPage },
    { path: 'settings', label: 'Settings', icon: SlidersHorizontal, component: SettingsPage },
  ].filter((page) => typeof page === 'object');
}

/** A portal opens on what its holder has in the market, and leaves out what it has no use for. */
function portalPages(
  format: ConsoleFormat,
  has: Answer<'/v1/markets/{market}/contents'>,
  mayAdvertise: boolean,
): PageRoute[] {
  return [
    // A seller who has nothing yet is there to make its first campaign.
    (has.campaigns || (mayAdvertise && !has.sales && !has.bidders)) && CAMPAIGNS,
    has.bidders && { path: 'bidding', label: 'Bidding', icon: RadioTower, component: OwnTrafficPage },
    has.publishers && { path: 'earnings', label: 'Earnings', icon: Wallet, component: OwnEarningsPage },
    has.sales && salesOf(format),
    BILLING,
    auctionsOf(format),
  ].filter((page) => typeof page === 'object');
}

const NO_CONTENTS = { campaigns: false, bidders: false, publishers: false, sales: false };
const CONTENTS_REFRESH_MS = 30_000;

/** The pages of a market that this key has, once that is known. It opens on the first. */
export function useMarketPages(market: Market | undefined): PageRoute[] | undefined {
  const [party, mayBid] = [useParty(), useHas('bid')];
  const contents = api.useQuery(
    'get',
    '/v1/markets/{market}/contents',
    { params: { path: { market: market?.name ?? '' } } },
    { enabled: Boolean(party && market), refetchInterval: CONTENTS_REFRESH_MS },
  );
  if (!market) return undefined;
  const { format } = toolsFor(market);
  if (!party) return operatorPages(format);
  if (!contents.isFetched) return undefined;
  return portalPages(
    format,
    contents.data ?? NO_CONTENTS,
    party === 'bidders' && mayBid && format.takesCampaigns === true,
  );
}
