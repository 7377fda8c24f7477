import { Injectable, type OnModuleInit } from '@nestjs/common';
import { hashText } from '../../core/base/hash.js';
import { firstPlan, MEMORY_DAYS } from '../../core/learning/experiments/controller.js';
import { Database } from '../../platform/database/database.js';
import { Posting } from '../books/posting.js';
import { MINUTE_MS } from '../markets/calendar.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import type { ExperimentState, Market } from '../markets/market.js';
import { countBuyers } from './experiment-buyers.js';
import { readEvidence } from './experiment-evidence.js';
import { ExperimentReports } from './experiment-reports.js';
import { percent } from './experiment-words.js';
import type { Decision, DecisionTask } from './experiment.worker.js';
import { RollbackGuard } from './rollback-guard.js';

/** Counts each market's buyers as a day begins, and chooses its strength if the last plan has run out. */
@Injectable()
export class ExperimentSteering implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly schedule: MarketSchedule,
    private readonly posting: Posting,
    private readonly reports: ExperimentReports,
    private readonly guard: RollbackGuard,
  ) {}

  onModuleInit(): void {
    this.schedule.add('judging', {
      name: 'steering experiments',
      run: async (market) => {
        if (market.isExperimenting && market.activeModel !== null) await this.steer(market);
        return MINUTE_MS - (market.nowMs() % MINUTE_MS);
      },
    });
  }

  private async steer(market: Market): Promise<void> {
    const now = market.calendar.fractionalDayOf(market.nowMs());
    const today = Math.floor(now);
    const before = market.experiment;
    if (!before) await this.save(market, { day: today, plan: firstPlan(today) });
    if (!before || today <= before.day) return;
    await this.posting.catchUp(market);
    const { plan: last, pastBuyers = [] } = before;
    const buyers = await countBuyers(this.database, market.id, today);
    const state: ExperimentState = {
      day: today,
      plan: last,
      buyers,
      pastBuyers: [...pastBuyers.slice(1 - MEMORY_DAYS), [today - 1, buyers.atCeiling, buyers.left]],
    };
    if (today < last.untilDay) {
      await this.save(market, state);
      return;
    }
    const totals = await readEvidence(this.database, market, today - MEMORY_DAYS, today + 1);
    const task: DecisionTask = { totals, now, state, seed: hashText(market.secret, today) };
    const { plan, bestLift } = await this.reports.threads.run<Decision>('decide', task);
    if (!(await this.save(market, { ...state, plan }))) return;
    if (plan.phase !== 'losing' || last.phase === 'losing' || !market.settings.autoRollback) return;
    const loss = percent(-bestLift);
    await this.guard.rollBack(
      market,
      `once bidders have reacted, it loses ${loss} even at its best strength`,
    );
  }

  /** False if another replica has just decided. */
  private async save({ id, experiment }: Market, state: ExperimentState): Promise<boolean> {
    const saved = await this.database.query(
      `UPDATE markets SET experiment = $2, revision = revision + 1
       WHERE id = $1 AND (experiment->>'day')::int IS NOT DISTINCT FROM $3 RETURNING id`,
      [id, JSON.stringify(state), experiment?.day ?? null],
    );
    return saved.length > 0;
  }
}
