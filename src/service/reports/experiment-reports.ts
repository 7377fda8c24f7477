import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { sum } from '../../core/base/statistics.js';
import { bidLevelOf, buyerChangesOf, pricePaidOf } from '../../core/learning/experiments/buyers.js';
import { MEASURING_DAYS, MEMORY_DAYS } from '../../core/learning/experiments/controller.js';
import type { Day } from '../../core/learning/experiments/days.js';
import { Findings } from '../../core/learning/experiments/findings.js';
import type { Range } from '../../core/learning/experiments/reaction.js';
import { STRENGTHS } from '../../core/learning/experiments/totals.js';
import { liftAsShare } from '../../core/learning/lift.js';
import { Database } from '../../platform/database/database.js';
import { dateOfDay, daysHolding, type Period } from '../books/period.js';
import { Posting } from '../books/posting.js';
import type { Market } from '../markets/market.js';
import { readEvidence } from './experiment-evidence.js';
import { describeBuyers, describePlan } from './experiment-words.js';
import type { Added, ExperimentReport } from './experiment.dto.js';

type Answer = Added & { experiment?: ExperimentReport };

const nothingAdded = (liftNote: string): Added => ({ added: null, lift: null, liftNote });

function idle({ strength, settings, activeModel }: Market, phase: 'off' | 'waiting', note: string): Answer {
  const experiment = {
    phase,
    summary: `${note[0].toUpperCase()}${note.slice(1)}.`,
    strength: activeModel === null || settings.shadow ? 0 : strength,
    nextDecision: null,
    answerBy: null,
  };
  return { ...nothingAdded(note), experiment: { ...experiment, strengths: [], buyers: null, days: [] } };
}

/** What models added once buyers had reacted, and what the experiment is doing. */
@Injectable()
export class ExperimentReports {
  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  async report(market: Market, period: Period): Promise<Answer> {
    if (!market.hasLearners) return nothingAdded('this format has no models');
    if (market.settings.shadow) return idle(market, 'off', 'buyers cannot react to a model in shadow mode');
    if (!market.isExperimenting) return idle(market, 'off', 'experiments are off, since holdout is 0');
    if (!market.experiment) return idle(market, 'waiting', 'the experiment starts with the first model');

    const { plan, buyers: counts } = market.experiment;
    const { fromDay = 0, toDay } = daysHolding(market.calendar, period, market.nowMs());
    await this.posting.catchUp(market);
    // The days around a period say as much about how buyers react as those within it.
    const totals = await readEvidence(this.database, market, fromDay - MEMORY_DAYS, toDay + MEMORY_DAYS);
    const findings = new Findings(
      totals,
      market.calendar.fractionalDayOf(market.nowMs()),
      counts?.recur ?? true,
    );
    const { history, isInformed } = findings;
    const days = history.days.filter(({ day }) => day >= fromDay && day < toDay);
    const answerBy = plan.phase === 'measuring' ? dateOfDay(plan.startedDay + MEASURING_DAYS) : null;
    const changes = isInformed && counts && buyerChangesOf(findings);
    const isOutOfService = market.activeModel === null;
    return {
      ...addedOver(days, findings, findings.added(fromDay, toDay)),
      experiment: {
        phase: isOutOfService && plan.phase !== 'losing' ? 'waiting' : plan.phase,
        summary: isOutOfService ? 'No model is in service.' : describePlan(plan, answerBy),
        strength: isOutOfService ? 0 : plan.strength,
        nextDecision: isOutOfService ? null : dateOfDay(plan.untilDay),
        answerBy,
        strengths: STRENGTHS.slice(1).map((strength, at) => ({
          strength,
          gainAtUnchangedBids: history.pressures[at + 1].gain,
          lift: isInformed ? findings.longRunLift(strength) : null,
        })),
        buyers: changes
          ? {
              summary: describeBuyers(changes, counts),
              chanceOfReaction: findings.chanceOfReaction,
              ...changes,
              regular: counts.regular,
              atCeiling: counts.atCeiling,
              left: counts.left,
            }
          : null,
        days: days.slice(-LIMITS.listLengthMax).map(dayRowOf),
      },
    };
  }
}

function addedOver(days: Day[], findings: Findings, added: Range | null): Added {
  if (!added)
    return nothingAdded('it takes three whole days with the model and three without to see how buyers react');
  if (days.length === 0) return nothingAdded('the period has no auctions');
  const each = <Value>(change: (amount: number) => Value): Record<keyof Range, Value> => ({
    estimate: change(added.estimate),
    low: change(added.low),
    high: change(added.high),
  });
  const [auctions, earned] = [sum(days.map((day) => day.auctions)), findings.earnedOn(days)];
  return {
    added,
    lift: {
      measuredBy: 'experiment',
      perAuction: each((amount) => amount / auctions),
      share: each((amount) => liftAsShare(amount, earned)),
    },
  };
}

function dayRowOf(day: Day): ExperimentReport['days'][number] {
  return {
    date: dateOfDay(day.day),
    strength: day.strength,
    auctions: day.auctions,
    gain: day.gain,
    gainWithoutModel: day.plainGain,
    pricePaid: pricePaidOf(day),
    bidLevel: bidLevelOf(day),
    bidsPerAuction: day.bids / day.auctions,
  };
}
