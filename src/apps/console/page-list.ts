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
  RadioTower,
  ReceiptText,
  SlidersHorizontal,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { AuctionsPage } from './pages/auctions/auctions-page.js';
import { WhatIfPage } from './pages/auctions/what-if-page.js';
import { AuditsPage } from './pages/audits-page.js';
import { AutobiddersPage } from './pages/autobidders-page.js';
import { BiddersPage } from './pages/bidders-page.js';
import { BillingPage } from './pages/billing/billing-page.js';
import { type Party, partyOf, type Session } from './shared/context.js';
import { DataPage } from './pages/data/data-page.js';
import type { ConsoleFormat } from './shared/format.js';
import { KeysPage } from './pages/keys/keys-page.js';
import { MarketsPage } from './pages/markets/markets-page.js';
import { ModelsPage } from './pages/models/models-page.js';
import { OverviewPage } from './pages/overview/overview-page.js';
import { SettingsPage } from './pages/settings/settings-page.js';

export interface PageRoute {
  path: string;
  label: string;
  icon: LucideIcon;
  component: ComponentType;
}

export function generalPages(session: Session): PageRoute[] {
  const { rights, reachesAll } = session;
  return [
    { path: 'markets', label: 'Markets', icon: LayoutGrid, component: MarketsPage },
    !partyOf(session) && { path: 'autobidders', label: 'Autobidders', icon: Bot, component: AutobiddersPage },
    reachesAll &&
      rights.includes('admin') && { path: 'keys', label: 'Keys', icon: KeyRound, component: KeysPage },
  ].filter((page) => page !== false);
}

export function marketPages(format: ConsoleFormat, party: Party): PageRoute[] {
  const billing = { path: 'billing', label: 'Billing', icon: ReceiptText, component: BillingPage };
  const auctions = { path: 'auctions', label: format.words.auctions, icon: Gavel, component: AuctionsPage };
  if (party) return [billing, auctions];
  return [
    { path: 'overview', label: 'Overview', icon: ChartColumn, component: OverviewPage },
    billing,
    format.learning && { path: 'data', label: 'Bid logs', icon: Database, component: DataPage },
    format.learning && { path: 'models', label: 'Models', icon: Brain, component: ModelsPage },
    auctions,
    { path: 'what-if', label: 'What if', icon: FlaskConical, component: WhatIfPage },
    format.sellsByOpenRtb && {
      path: 'bidders',
      label: 'Bidders',
      icon: RadioTower,
      component: BiddersPage,
    },
    { path: 'audits', label: 'Audits', icon: ShieldCheck, component: AuditsPage },
    { path: 'settings', label: 'Settings', icon: SlidersHorizontal, component: SettingsPage },
  ].filter((page) => typeof page === 'object');
}
