import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Slots } from '../../../core/bidding/partners/bid-forecast.js';
import { allowanceOf, type CapShare } from '../../../core/bidding/partners/cap-shares.js';
import { TrafficShaper } from '../../../core/bidding/partners/traffic-shaper.js';
import { Config } from '../../../platform/config/config.js';
import { Database } from '../../../platform/database/database.js';
import { Background, coalesced } from '../../../platform/runtime/background.js';
import type { BidderLabels } from './health.js';

const SHARE_INTERVAL_MS = 400;
/** A replica that cannot renew its shares stops using them after this long. */
const LEASE_MS = 5_000;
/** What a replica sent still counts against the cap for a second after its last request. */
const AFTERMATH_MS = 1_100;
/** Each round keeps this much of a demand that has fallen, so that a lull does not give a share away. */
const DEMAND_KEPT = 0.7;

const CLAIM = `
  WITH gone AS (DELETE FROM cap_shares WHERE replica IN (
    SELECT replica FROM cap_shares WHERE replica <> $1 AND expires_at < now() FOR UPDATE SKIP LOCKED))
  INSERT INTO cap_shares VALUES ($1, now() + $2 * interval '1 millisecond', $3)
  ON CONFLICT (replica) DO UPDATE SET expires_at = excluded.expires_at, shares = excluded.shares`;

/** This replica's part of one bidder's cap. Times are those of `performance.now()`. */
export class RateCap {
  readonly shaper = new TrafficShaper(Math.random);
  demand = 0;
  allowance = 0;
  validUntilMs = 0;

  constructor(public perSecond: number) {}

  allowanceAt(nowMs: number): number {
    return nowMs < this.validUntilMs ? Math.min(this.allowance, this.perSecond) : 0;
  }

  admits(imps: Slots[], nowMs: number): boolean {
    return this.shaper.admits(imps, this.allowanceAt(nowMs), nowMs);
  }

  takes(nowMs: number): boolean {
    return this.shaper.takes(this.allowanceAt(nowMs), nowMs);
  }
}

interface Claim {
  replica: string;
  shares: Record<string, CapShare | undefined>;
}

const keyOf = ({ market, bidder }: BidderLabels): string => `${market}/${bidder}`;

/**
 * Splits each bidder's cap between the replicas by leases. A replica writes its claim before it reads the others', so
 * of two that reach for the same room at least one sees the other. No lock is held, so none can stall the rest.
 */
@Injectable()
export class RateCaps implements OnModuleInit, OnApplicationShutdown {
  readonly share = coalesced(() => this.renew());
  private readonly replica = randomUUID();
  private caps = new Map<string, RateCap>();
  private isStopping = false;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly background: Background,
  ) {}

  onModuleInit(): void {
    this.background.repeat("sharing bidders' rate caps", SHARE_INTERVAL_MS, this.share);
  }

  async onApplicationShutdown(): Promise<void> {
    this.isStopping = true;
    // If this fails, the lease runs out by itself.
    await this.share().catch(() => {});
  }

  /** A bidder that stays capped keeps what it has sent and learned. */
  update(bidders: (BidderLabels & { requestsPerSecond: number | null })[]): void {
    const caps = new Map<string, RateCap>();
    for (const bidder of bidders) {
      if (bidder.requestsPerSecond === null || !this.config.hasRole('api')) continue;
      const cap = this.capOf(bidder) ?? new RateCap(bidder.requestsPerSecond);
      cap.perSecond = bidder.requestsPerSecond;
      caps.set(keyOf(bidder), cap);
    }
    this.caps = caps;
  }

  capOf(bidder: BidderLabels): RateCap | undefined {
    return this.caps.get(keyOf(bidder));
  }

  private async renew(): Promise<void> {
    const caps = [...this.caps];
    if (caps.length === 0) return;
    const before = await this.claimsOfOthers();
    const nowMs = performance.now();
    const plans = caps.map(([key, cap]) => {
      cap.demand = Math.max(cap.shaper.offered.countAt(nowMs), cap.demand * DEMAND_KEPT);
      const wanted = this.isStopping ? 0 : this.allowanceBeside(before, key, cap);
      cap.allowance = Math.min(cap.allowanceAt(nowMs), wanted);
      const held = Math.max(wanted, cap.shaper.sent.countAt(nowMs));
      return { key, cap, wanted, share: { demand: cap.demand, held } };
    });
    await this.database.query(CLAIM, [
      this.replica,
      (this.isStopping ? 0 : LEASE_MS) + AFTERMATH_MS,
      JSON.stringify(Object.fromEntries(plans.map(({ key, share }) => [key, share]))),
    ]);
    const rising = plans.filter(({ cap, wanted }) => wanted > cap.allowance);
    const after = rising.length > 0 ? await this.claimsOfOthers() : [];
    for (const { key, cap, wanted } of rising)
      cap.allowance = Math.max(cap.allowance, Math.min(wanted, this.allowanceBeside(after, key, cap)));
    for (const { cap } of plans) cap.validUntilMs = nowMs + LEASE_MS;
  }

  private claimsOfOthers(): Promise<Claim[]> {
    return this.database.query<Claim>(
      'SELECT replica, shares FROM cap_shares WHERE replica <> $1 AND expires_at > now()',
      [this.replica],
    );
  }

  private allowanceBeside(others: Claim[], key: string, { perSecond, demand }: RateCap): number {
    const own: Claim = { replica: this.replica, shares: { [key]: { demand, held: 0 } } };
    const claims = [...others, own]
      .filter(({ shares }) => shares[key])
      .sort((first, second) => (first.replica < second.replica ? -1 : 1));
    return allowanceOf(
      perSecond,
      claims.map(({ shares }) => shares[key]!),
      claims.indexOf(own),
    );
  }
}
