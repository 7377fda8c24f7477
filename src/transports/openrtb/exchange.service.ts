import { Injectable, type OnModuleInit } from '@nestjs/common';
import { toMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { withFields } from '../../core/base/with-fields.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import type { Auction } from '../../core/formats/single-price/terms/request.js';
import { Caller } from '../../platform/auth/caller.js';
import { mapInTurns, Turn } from '../../platform/runtime/turns.js';
import type { ClearedAuction } from '../../service/auctions/clear.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import type { ClearAuction, Submission } from '../../service/auctions/submission.js';
import { Publishers } from '../../service/publishers/publishers.js';
import { Activity } from './bidders/activity.js';
import { Directory } from './bidders/directory.js';
import { askBidders, type Bidding, countBids, type ExchangeRequest } from './bidding.js';
import { prepareDelivery } from './delivery.js';
import { settleWithMarkup } from './fetched-markup.js';
import { notifyLosers, notifyWinners, type Outcome, outcomeOf } from './outcome.js';
import { type BidRequest, readBidRequest } from './protocol/bid-request.js';
import { type Offer, readBidResponse } from './protocol/bid-response.js';
import { DeadlinePlanner } from './protocol/deadline.js';
import { writeJson } from './protocol/long-integers.js';
import { LOSS } from './protocol/loss-codes.js';
import { withGrossFloors } from './publisher-floors.js';
import { attach, Receipts, retryCheckOf, type Sale } from './receipts.js';
import { withoutBidPrices } from './sale/answer.js';
import { asSold } from './sale/as-sold.js';
import { Converter } from './sale/currency.js';
import { seatsOf } from './sale/deals.js';
import { impAuctionsOf } from './sale/imp-auctions.js';
import { withImportedFloors } from './sale/imported-floors.js';
import { sellerTermsOf } from './sale/screening.js';
import { type Clearer, settle } from './sale/settle.js';
import type { ExchangeMarket } from './told-floors.js';

export interface CollectedResponse {
  bidder: string;
  response?: unknown;
}

/** How a request came. */
export interface Arrival {
  caller: Caller;
  arrivedMs: number;
  /** What a winner's token is appended to. */
  impressionsAddress: string;
}

/** Sells bid requests: each imp goes through the pipeline as an ordinary auction, and only then are bidders told. */
@Injectable()
export class ExchangeService implements OnModuleInit {
  private readonly deadlines = new DeadlinePlanner();

  constructor(
    private readonly directory: Directory,
    private readonly activity: Activity,
    private readonly pipeline: Pipeline,
    private readonly receipts: Receipts,
    private readonly publishers: Publishers,
  ) {}

  onModuleInit(): void {
    // Compiles the schema now, and not within the first request's `tmax`.
    readBidRequest({ id: 'warm', imp: [{ id: 'up' }] });
  }

  /** Asks the registered bidders, unless their responses are given. Gives the answer as JSON, or null if nothing was sold. */
  async sell(
    market: ExchangeMarket,
    request: BidRequest,
    { caller, arrivedMs, impressionsAddress }: Arrival,
    collected?: CollectedResponse[],
  ): Promise<string | null> {
    const turn = collected && new Turn();
    const retry = retryCheckOf(request, collected, impressionsAddress);
    if (turn?.isOver) await turn.next();
    caller.checkSellsFor(retry.publisher, 'publisher.id');
    const answer = await this.receipts.once(market, retry, async () => {
      const publisher = this.publishers.of(market, retry.publisher);
      if (publisher.paused) return (await this.pipeline.firstAnswer(market, retry)) ?? null;
      const converter = new Converter(market.settings.currency, this.directory.rates);
      const gross = withGrossFloors(asSold(request, market.settings), publisher, converter);
      const sold = withImportedFloors(gross, market.floorsImportedFor(retry.publisher), publisher, converter);
      const exchangeRequest = {
        market,
        request: sold,
        publisherTerms: publisher,
        converter,
        impAuctions: impAuctionsOf(sold, converter, market.nowMs()),
        bidders: this.directory.biddersOf(market),
        deadline: this.deadlines.deadlineOf(request.tmax, arrivedMs),
      };
      const offers = collected && (await offersIn(collected, request));
      const [result] = await this.pipeline.run(market, [
        this.submissionOf(exchangeRequest, retry, offers, impressionsAddress),
      ]);
      return result;
    });
    if (answer instanceof Problem) throw answer;
    if (!answer) return null;
    return caller.party
      ? writeJson(withoutBidPrices(answer.response))
      : (answer.json ?? writeJson(answer.response));
  }

  private submissionOf(
    exchangeRequest: ExchangeRequest,
    retry: ReturnType<typeof retryCheckOf>,
    collected: Offer[] | undefined,
    impressionsAddress: string,
  ): Submission<Sale | null> {
    const { market, request, publisherTerms, converter, impAuctions, bidders, deadline } = exchangeRequest;
    let bidding: Bidding = { impAuctions, offers: collected ?? [], late: [] };
    let biddingEndedMs = 0;
    // Only what is needed after the commit, since the collector copies whatever waits for one.
    let settled: Pick<Outcome, 'results' | 'wins'>;
    let answer: Sale | null;
    return withFields<typeof retry, Omit<Submission<Sale | null>, keyof typeof retry>>(retry, {
      // Bidders who are asked are told their floor, so no quote has to be read for them.
      requests: () =>
        impAuctions.map(({ auction }) =>
          withFields(auction, { bids: [], toldFloor: collected ? undefined : 0 }),
        ),
      askBidders: async (terms) => {
        if (!collected) bidding = await askBidders(exchangeRequest, terms, this.activity);
        biddingEndedMs = Math.min(performance.now(), deadline.bidsMs);
      },
      clear: async (clearAuction, hasOwnIds) => {
        if (hasOwnIds) for (const impAuction of bidding.impAuctions) impAuction.hasOwnId = true;
        const leastMicros = Math.max(toMicros(market.settings.floor), publisherTerms.grossFloorMicros);
        const sellerTerms = sellerTermsOf(request, converter, leastMicros, (name) =>
          collected ? undefined : seatsOf(bidders.get(name)!.registration),
        );
        const clearer = clearerOf(exchangeRequest, clearAuction);
        const { cleared, results } = await settleWithMarkup(exchangeRequest, bidding.offers, {
          settle: () => settle(bidding.impAuctions, bidding.offers, sellerTerms, clearer),
          isRetry: async () => (await this.pipeline.firstAnswer(market, retry)) !== undefined,
          waited: (waitedMs) => (biddingEndedMs += waitedMs),
        });
        const outcome = outcomeOf(
          exchangeRequest,
          results,
          cleared,
          sellerTerms.answerCurrency ?? converter.marketCurrency,
        );
        outcome.receipts[0].fingerprint = retry.fingerprint;
        answer = prepareDelivery(exchangeRequest, outcome, cleared, impressionsAddress);
        outcome.receipts.forEach((receipt, at) => (receipt.asked = bidding.outcomes?.[at]));
        attach(outcome.receipts, cleared, Boolean(request.test));
        settled = { results, wins: outcome.wins };
        return cleared;
      },
      answer: () => {
        this.deadlines.finished(biddingEndedMs);
        countBids(exchangeRequest, settled.results, this.activity);
        bidding.learnFrom?.(settled.results);
        this.announce(exchangeRequest, settled, bidding.late);
        return answer;
      },
    });
  }

  private announce(
    exchangeRequest: ExchangeRequest,
    { results, wins }: Pick<Outcome, 'results' | 'wins'>,
    late: Bidding['late'],
  ): void {
    notifyWinners(exchangeRequest, wins);
    void notifyLosers(exchangeRequest, results);
    for (const answer of late) {
      void answer.then((offers) =>
        notifyLosers(
          exchangeRequest,
          offers.map((offer) => ({ offer, code: LOSS.expired })),
        ),
      );
    }
  }
}

async function offersIn(collected: CollectedResponse[], { id }: BidRequest): Promise<Offer[]> {
  const lists = await mapInTurns(
    collected,
    ({ bidder, response }) => readBidResponse(response, bidder, id) ?? [],
  );
  return ([] as Offer[]).concat(...lists);
}

function clearerOf(
  { market: { settings }, publisherTerms }: ExchangeRequest,
  clearAuction: ClearAuction,
): Clearer<ClearedAuction> {
  // OpenRTB's prices are by the thousand, unless the market says that its bidders pay for clicks.
  const priceUnit = settings.priceUnit === 'click' ? 'click' : 'thousand';
  return {
    settings,
    clear: async (request, impIndex) =>
      clearAuction(impIndex, {
        request,
        requestJson: JSON.stringify(request),
        priceUnit,
        publisherTerms,
        hasOwnAnswer: true,
      }),
    traceOf: ({ traceJson }) => JSON.parse(traceJson),
    withAdsOf: ({ hasAds, requestJson }) =>
      hasAds ? (parseStoredRequest(requestJson.toString()) as Auction) : undefined,
  };
}
