import { Injectable, type OnModuleInit } from '@nestjs/common';
import { idReused } from '../../core/base/retries.js';
import { concerns } from '../../core/billing/billing.js';
import { AuctionStore } from '../../service/auctions/auction-store.js';
import { EventsService, type RecordedEvent } from '../../service/auctions/events.service.js';
import { QuotesService } from '../../service/auctions/quotes.service.js';
import type { Market } from '../../service/markets/market.js';
import { Directory } from './bidders/directory.js';
import { askBidders, type Bidding, type Sale } from './bidding.js';
import { checkSellsByOpenRtb, clearerOf } from './clearing.js';
import { notifyLosers, notifyWinners, outcomeOf, type Win } from './outcome.js';
import { type BidRequest, readBidRequest } from './protocol/bid-request.js';
import { readBidResponse } from './protocol/bid-response.js';
import { Pacer, within } from './protocol/deadline.js';
import { LOSS } from './protocol/loss-codes.js';
import { fillMacros } from './protocol/macros.js';
import { attachmentOf, fingerprintOf, type Receipt, receiptOf, Receipts } from './receipts.js';
import type { BidResponse } from './sale/answer.js';
import { Converter } from './sale/currency.js';
import { lotsOf } from './sale/lots.js';
import { sellerTermsOf } from './sale/screening.js';
import { settle } from './sale/settle.js';

export interface CollectedResponse {
  bidder: string;
  response?: unknown;
}

/** Sells a bid request: gathers bids, clears each imp as an ordinary auction, commits, and only then tells the bidders. */
@Injectable()
export class ExchangeService implements OnModuleInit {
  private readonly pacer = new Pacer();

  constructor(
    private readonly directory: Directory,
    private readonly store: AuctionStore,
    private readonly receipts: Receipts,
    private readonly quotes: QuotesService,
    private readonly events: EventsService,
  ) {}

  onModuleInit(): void {
    this.events.onRecorded((recorded) => this.notifyBilled(recorded));
    // Compiles the schema now, and not within the first request's `tmax`.
    readBidRequest({ id: 'warm', imp: [{ id: 'up' }] });
  }

  /** Asks the registered bidders, unless their responses are given. Null means that nothing was sold. */
  sell(
    market: Market,
    request: BidRequest,
    arrivedMs: number,
    collected?: CollectedResponse[],
  ): Promise<BidResponse | null> {
    checkSellsByOpenRtb(market);
    // A retry has less time left than the first try.
    const fingerprint = fingerprintOf([{ ...request, tmax: 0 }, collected]);
    return this.receipts.once(market, request.id, fingerprint, async () => {
      const converter = new Converter(market.settings.currency, this.directory.rates);
      const lots = lotsOf(request, converter, Date.now());
      const terms = lots.map(({ auction }) => market.termsFor(auction.id));
      const deadline = this.pacer.deadlineOf(request.tmax, arrivedMs);
      const sale = {
        market,
        request,
        lots,
        terms,
        converter,
        bidders: this.directory.biddersOf(market),
        deadline,
      };
      const offers = collected?.flatMap(
        ({ bidder, response }) => readBidResponse(response, bidder, request.id) ?? [],
      );
      return this.conclude(sale, offers ? { lots, offers, late: [] } : await askBidders(sale), fingerprint);
    });
  }

  private async conclude(sale: Sale, bidding: Bidding, fingerprint: number): Promise<BidResponse | null> {
    const { market, request, converter } = sale;
    const biddingEndedMs = Math.min(performance.now(), sale.deadline.bidsMs);
    const sellerTerms = sellerTermsOf(request, converter);
    const { cleared, results } = await settle(
      bidding.lots,
      bidding.offers,
      sellerTerms,
      clearerOf(market, sale.terms),
    );
    const { wins, receipts } = outcomeOf(
      sale,
      results,
      sellerTerms.answerCurrency ?? converter.marketCurrency,
    );
    receipts[0].fingerprint = fingerprint;
    cleared.forEach((auction, at) => {
      auction.test = Boolean(request.test);
      auction.attachmentJson = attachmentOf(receipts[at]);
    });
    if (!(await this.store.commitWhole(cleared))) return this.concludeUnstored(sale, bidding, fingerprint);
    this.pacer.finished(biddingEndedMs);

    const markupCalls = notifyWinners(sale, wins);
    notifyLosers(sale, results);
    for (const late of bidding.late) {
      void late.then((offers) =>
        notifyLosers(
          sale,
          offers.map((offer) => ({ offer, code: LOSS.expired })),
        ),
      );
    }
    if (markupCalls.length > 0) await this.addMarkup(sale, markupCalls, receipts[0]);
    return receipts[0].answer ?? null;
  }

  /** The request is a retry, or reuses an id, or had a reserve quoted under a model that has since been replaced. */
  private async concludeUnstored(
    sale: Sale,
    bidding: Bidding,
    fingerprint: number,
  ): Promise<BidResponse | null> {
    const { market, request, lots } = sale;
    const stored = await this.receipts.storedAnswer(market, request.id, fingerprint);
    if (stored !== undefined) return stored;
    const ids = lots.map(({ auction }) => auction.id);
    const [taken] = (await this.store.find(market.id, ids)).keys();
    if (taken !== undefined) throw idReused('an auction', taken);
    const quoted = await this.quotes.termsOf(market, ids);
    if (quoted.size === 0) throw idReused('an auction', request.id);
    return this.conclude(
      { ...sale, terms: ids.map((id, at) => quoted.get(id) ?? sale.terms[at]) },
      bidding,
      fingerprint,
    );
  }

  /** Waits for half of the time that is left, and keeps the rest to store what came. */
  private async addMarkup(
    sale: Sale,
    calls: { win: Win; markup: Promise<string | undefined> }[],
    receipt: Receipt,
  ): Promise<void> {
    const arrived = new Map<Win, string>();
    const arrivals = calls.map(({ win, markup }) => markup.then((text) => text && arrived.set(win, text)));
    await within((sale.deadline.answerMs - performance.now()) / 2, Promise.all(arrivals));
    if (arrived.size === 0) return;
    for (const [{ bid, macros }, markup] of arrived) bid.adm = fillMacros(markup, macros);
    await this.receipts.amend(sale.market, sale.request.id, receipt);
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
        ?.notify('billing', fillMacros(burl, { ...macros, IMP_TS: Date.now() }));
    }
  }
}
