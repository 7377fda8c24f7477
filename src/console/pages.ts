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
  SlidersHorizontal,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { AuctionsPage } from './auctions/auctions-page.js';
import { WhatIfPage } from './auctions/what-if-page.js';
import { AuditsPage } from './audits-page.js';
import { AutobiddersPage } from './autobidders-page.js';
import { BiddersPage } from './bidders-page.js';
import type { Session } from './context.js';
import { DataPage } from './data/data-page.js';
import { type FormatWords, hasModels } from './formats.js';
import { KeysPage } from './keys-page.js';
import { MarketsPage } from './markets/markets-page.js';
import { ModelsPage } from './models/models-page.js';
import { OverviewPage } from './overview/overview-page.js';
import { SettingsPage } from './settings/settings-page.js';

export interface PageEntry {
  path: string;
  label: string;
  icon: LucideIcon;
  component: ComponentType;
}

export function generalPages({ rights, reachesAll }: Session): PageEntry[] {
  return [
    { path: 'markets', label: 'Markets', icon: LayoutGrid, component: MarketsPage },
    { path: 'autobidders', label: 'Autobidders', icon: Bot, component: AutobiddersPage },
    reachesAll &&
      rights.includes('admin') && { path: 'keys', label: 'Keys', icon: KeyRound, component: KeysPage },
  ].filter((page) => page !== false);
}

export function marketPages(format: FormatWords): PageEntry[] {
  const { family } = format;
  return [
    { path: 'overview', label: 'Overview', icon: ChartColumn, component: OverviewPage },
    hasModels(format) && { path: 'data', label: 'Bid logs', icon: Database, component: DataPage },
    hasModels(format) && { path: 'models', label: 'Models', icon: Brain, component: ModelsPage },
    {
      path: 'auctions',
      label: family === 'procurement' ? 'Awards' : 'Auctions',
      icon: Gavel,
      component: AuctionsPage,
    },
    { path: 'what-if', label: 'What if', icon: FlaskConical, component: WhatIfPage },
    family === 'single-price' && {
      path: 'bidders',
      label: 'Bidders',
      icon: RadioTower,
      component: BiddersPage,
    },
    { path: 'audits', label: 'Audits', icon: ShieldCheck, component: AuditsPage },
    { path: 'settings', label: 'Settings', icon: SlidersHorizontal, component: SettingsPage },
  ].filter((page) => page !== false);
}
