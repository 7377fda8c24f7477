import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import { concerns } from '../../core/billing/billing.js';
import type { ClearedAuction } from '../../service/auctions/clear.js';
import { EventsService, type RecordedEvent } from '../../service/auctions/events.service.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import type { Submission } from '../../service/auctions/submission.js';
import { Directory } from './bidders/directory.js';
import { askBidders, type Bidding, type ExchangeRequest } from './bidding.js';
import { notifyLosers, notifyWinners, type Outcome, outcomeOf, type Win } from './outcome.js';
import { type BidRequest, readBidRequest } from './protocol/bid-request.js';
import { type Offer, readBidResponse } from './protocol/bid-response.js';
import { DeadlinePlanner, within } from './protocol/deadline.js';
import { LOSS } from './protocol/loss-codes.js';
import { fillMacros } from './protocol/macros.js';
import { attachmentOf, type Receipt, receiptOf, Receipts, retryCheckOf } from './receipts.js';
import type { BidResponse } from './sale/answer.js';
import { Converter } from './sale/currency.js';
import { impAuctionsOf } from './sale/imp-auctions.js';
import { sellerTermsOf } from './sale/screening.js';
import { settle } from './sale/settle.js';
import type { ExchangeMarket } from './told-floors.js';

export interface CollectedResponse {
  bidder: string;
  response?: unknown;
}

/** Sells bid requests: each imp goes through the pipeline as an ordinary auction, and only then are bidders told. */
@Injectable()
export class ExchangeService implements OnModuleInit {
  private readonly deadlines = new DeadlinePlanner();

  constructor(
    private readonly directory: Directory,
    private readonly pipeline: Pipeline,
    private readonly receipts: Receipts,

    private readonly events: EventsService,
  ) {}

  onModuleInit(): void {
    this.events.onRecorded((recorded) => this.notifyBilled(recorded));
    // Compiles the schema now, and not within the first request's `tmax`.
    readBidRequest({ id: 'warm', imp: [{ id: 'up' }] });
  }

  /** Asks the registered bidders, unless their responses are given. Null means that nothing was sold. */
  async sell(
    market: ExchangeMarket,
    request: BidRequest,
    arrivedMs: number,
    collected?: CollectedResponse[],
  ): Promise<BidResponse | null> {
    const retry = retryCheckOf(request, collected);
    const answer = await this.receipts.once(market, retry, async () => {
      const converter = new Converter(market.settings.currency, this.directory.rates);
      const exchangeRequest = {
        market,
        request,
        converter,
        impAuctions: impAuctionsOf(request, converter, market.nowMs()),
        bidders: this.directory.biddersOf(market),
        deadline: this.deadlines.deadlineOf(request.tmax, arrivedMs),
      };
      const offers = collected?.flatMap(
        ({ bidder, response }) => readBidResponse(response, bidder, request.id) ?? [],
      );
      const [result] = await this.pipeline.run(market, [this.submissionOf(exchangeRequest, retry, offers)]);
      return result;
    });
    if (answer instanceof Problem) throw answer;
    return answer;
  }

  private submissionOf(
    exchangeRequest: ExchangeRequest,
    retry: ReturnType<typeof retryCheckOf>,
    collected: Offer[] | undefined,
  ): Submission<BidResponse | null> {
    const { market, request, converter, impAuctions, deadline } = exchangeRequest;
    let bidding: Bidding = { impAuctions, offers: collected ?? [], late: [] };
    let biddingEndedMs = 0;
    let outcome: Outcome;
    return {
      ...retry,
      // Bidders who are asked are told their floor, so no quote has to be read for them.
      requests: () =>
        impAuctions.map(({ auction }) => ({ ...auction, bids: [], toldFloor: collected ? undefined : 0 })),
      askBidders: async (terms) => {
        if (!collected) bidding = await askBidders(exchangeRequest, terms);
        biddingEndedMs = Math.min(performance.now(), deadline.bidsMs);
      },
      clear: async (clearAuction) => {
        const sellerTerms = sellerTermsOf(request, converter);
        const { cleared, results } = await settle(bidding.impAuctions, bidding.offers, sellerTerms, {
          settings: market.settings,
          clear: async (auction, impIndex) => clearAuction(impIndex, auction, JSON.stringify(auction)),
          traceOf: ({ traceJson }: ClearedAuction) => JSON.parse(traceJson),
        });
        outcome = outcomeOf(exchangeRequest, results, sellerTerms.answerCurrency ?? converter.marketCurrency);
        outcome.receipts[0].fingerprint = retry.fingerprint;
        cleared.forEach((auction, at) => {
          auction.test = Boolean(request.test);
          auction.attachmentJson = attachmentOf(outcome.receipts[at]);
        });
        return cleared;
      },
      answer: () => {
        this.deadlines.finished(biddingEndedMs);
        return this.announce(exchangeRequest, outcome, bidding.late);
      },
    };
  }

  /** Tells the bidders, and gives the answer for the caller. */
  private async announce(
    exchangeRequest: ExchangeRequest,
    { results, wins, receipts }: Outcome,
    late: Bidding['late'],
  ): Promise<BidResponse | null> {
    const markupCalls = notifyWinners(exchangeRequest, wins);
    notifyLosers(exchangeRequest, results);
    for (const answer of late) {
      void answer.then((offers) =>
        notifyLosers(
          exchangeRequest,
          offers.map((offer) => ({ offer, code: LOSS.expired })),
        ),
      );
    }
    if (markupCalls.length > 0) await this.addMarkup(exchangeRequest, markupCalls, receipts[0]);
    return receipts[0].answer ?? null;
  }

  /** Waits for half of the time that is left, and keeps the rest to store what came. */
  private async addMarkup(
    exchangeRequest: ExchangeRequest,
    calls: { win: Win; markup: Promise<string | undefined> }[],
    receipt: Receipt,
  ): Promise<void> {
    const arrived = new Map<Win, string>();
    const arrivals = calls.map(({ win, markup }) => markup.then((text) => text && arrived.set(win, text)));
    await within((exchangeRequest.deadline.answerMs - performance.now()) / 2, Promise.all(arrivals));
    if (arrived.size === 0) return;
    for (const [{ bid, macros }, markup] of arrived) bid.adm = fillMacros(markup, macros);
    await this.receipts.amend(exchangeRequest.market, exchangeRequest.request.id, receipt);
  }

  /** Only a win's first impression bills it, whatever ids its events have, and a void win is never billed. */
  private notifyBilled({ market, event, earlier, attachmentJson }: RecordedEvent): void {
    if (event.type !== 'impression') return;
    for (const { bidder, bid, burl, macros } of receiptOf(attachmentJson)?.billing ?? []) {
      const winner = { bidder, bid };
      if (!concerns(event, winner) || earlier.some((past) => past.type !== 'click' && concerns(past, winner)))
        continue;
      void this.directory
        .biddersOf(market)
        .get(bidder)
        ?.notify('billing', fillMacros(burl, { ...macros, IMP_TS: market.nowMs() }));
    }
  }
}
