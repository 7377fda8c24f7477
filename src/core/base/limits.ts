/** Every limit on input. `docs/limits.md` lists each one, and a test keeps the two in step. */
export const LIMITS = {
  // Everywhere
  /** In millionths this is still a safe integer, with room to add two amounts. */
  amountMax: 4_000_000_000,
  idLengthMax: 256,
  nameLengthMax: 64,
  partiesPerKeyMax: 1_000,
  /** For every route that names no other size. */
  jsonBodyBytesMax: 1024 * 1024,
  jsonValuesMax: 50_000,
  /** Room for 10,000 bids of a tender, each with its terms. */
  auctionBytesMax: 4 * 1024 * 1024,
  auctionValuesMax: 200_000,
  /** A batch or a sale, whose auctions are dealt with one at a time. */
  bulkBytesMax: 16 * 1024 * 1024,
  bulkValuesMax: 1_000_000,
  jsonNamesMax: 25_000,
  jsonDepthMax: 32,
  /** A JSON body that takes longer holds a connection that others need. */
  bodyArrivalSecondsMax: 10,
  kafkaBatchBytesMax: 128 * 1024 * 1024,
  listLengthMax: 1_000,
  searchMsMax: 2_000,
  exportsAtOnceMax: 8,
  downloadPauseSecondsMax: 120,
  reportRowsMax: 100_000,
  /** Past this, a replica clears only some of a market's auctions again for the experiment, down to one in so many. */
  replayedBidsPerMinute: 1_000,
  replayOneInMax: 64,
  /** A page that has looked through this many ends early, which bounds its time. */
  chargesSearchedPerPageMax: 250_000,
  unfinishedJobsMax: 20,
  /** Less than the five minutes after which Node's `fetch` gives up. */
  clockMoveSecondsMax: 240,

  // Auctions
  bidsPerAuctionMax: 10_000,
  auctionsPerBatchMax: 1_000,
  /** Keeps one auction's revenue within a 64-bit column. */
  slotsMax: 1_000,
  featuresPerBidMax: 100,
  featureLengthMax: 2_048,
  /** Past either of these a replica answers 503. Together they bound its memory and its delay. */
  requestsInProgressMax: 2_048,
  bytesInProgressMax: 8 * 1024 * 1024,
  /** That leaves room for bursts. In lasting overload so long a queue only adds delay, and work for the collector. */
  bytesArrivedInOverloadMax: 2 * 1024 * 1024,
  eventsPerWinMax: 5_000,
  impressionsMax: 1_000_000,
  reasonLengthMax: 1_000,
  /** An event that comes with no key is one token and little else. */
  keylessBodyBytesMax: 8 * 1024,
  qualityMax: 1_000,
  conflictsMax: 10_000,
  bestSetBidsMax: 128,
  /** A step takes about a microsecond. */
  bestSetStepsMax: 500_000,

  // Sales
  auctionsPerSaleMax: 50_000,
  /** With these two, no bidder can fill an auction and so shut others out. */
  saleBidsPerBidderMax: 2_000,
  saleBytesPerBidderMax: 512 * 1024,

  // Campaigns
  /** Every replica holds them all in memory. */
  campaignsPerMarketMax: 500_000,
  adsPerMarketMax: 5_000_000,
  /** A category is one term, and so is each word of a keyword. */
  termsPerMarketMax: 30_000_000,
  /** No one seller can use up a market's room. */
  campaignsPerBidderMax: 20_000,
  adsPerBidderMax: 500_000,
  termsPerBidderMax: 2_000_000,
  /** Of one bidder. An auction prices every ad that matches, so these bound what one seller can add to its time. */
  adsPerItemMax: 1_000,
  adsPerCategoryOrKeywordMax: 20_000,
  adsPerCampaignMax: 10_000,
  /** Categories and keywords, of all its ads. */
  targetsPerCampaignMax: 30_000,
  /** Of its items, categories and keywords together. */
  campaignLengthMax: 1_000_000,
  /** In an auction that calls for ads. */
  adSlotsMax: 50,
  /** Of categories, and again of keywords. */
  termsPerAdMax: 100,
  targetReturnMax: 1_000_000,
  /** Times the mean sale, and times the market's mean price. They bound what false sales can do to bids. */
  learnedSaleMeansMax: 10,
  unpricedBidMeansMax: 20,
  /** A file is held in memory and committed whole. */
  campaignFileRowsMax: 250_000,
  campaignFileTermsMax: 2_500_000,
  /** On one replica. */
  campaignFilesAtOnceMax: 4,
  itemsPerAuctionMax: 1_000,
  queryLengthMax: 1_000,
  /** Or twice the auction's items or slots. Of more, all that decide the outcome are stored, and some others. */
  adsPerAuctionMax: 100,
  /** In place of that, where a signal model has yet to say how they rank. */
  adsPerSignalAuctionMax: 1_000,
  itemsPerPurchaseMax: 1_000,
  purchasedItemsPerRequestMax: 10_000,
  attributionDaysMax: 90,
  /** In one request. The first is Topsort's own limit, and the second is for each type of event. */
  topsortAuctionsMax: 5,
  topsortEventsMax: 1_000,

  // Samples and learning
  /** A refit reads up to this many, which bounds its memory. */
  samplesPerRefitMax: 2_000_000,
  /** Where there are more, they are spread over this many days. */
  refitSpreadDays: 28,
  /** Of features that few bids have, a refit reads the commonest so many. */
  sparseFeaturesPerRefitMax: 64,
  csvRowsMax: 10_000_000,
  csvBytesMax: 4 * 1024 ** 3,
  /** Also ends the search for a quote that is never closed. */
  csvRowLengthMax: 256 * 1024,
  csvColumnsMax: 2_000,
  csvTitleLinesMax: 100,
  csvPauseSecondsMax: 60,
  /** The memory of the process that reads one workbook, Parquet file or file of JSON Lines. */
  conversionBytesMax: 1024 ** 3,
  /** On one replica. */
  conversionsAtOnceMax: 2,
  /** On one replica. Each holds the auction keys of its file in memory. */
  importsAtOnceMax: 32,

  // Previews
  samplesPerPreviewMax: 20_000,
  /** On one replica, which runs one and queues the rest. */
  previewsAtOnceMax: 8,
  previewSecondsMax: 60,
  /** A backtest replays this many bids up to 80 times, to find where reacting buyers settle. */
  bidsPerEquilibriumMax: 50_000,

  // Signal models
  /** The per-bidder learners keep a curve for this many of the busiest bidders, which bounds a model's size. */
  biddersWithOwnCurveMax: 1_000,
  signalModelBytesMax: 8 * 1024 * 1024,
  /** Both are CPU time on the thread that serves auctions. A run is of 512 bids. */
  signalModelOpenMsMax: 1_000,
  signalModelRunMsMax: 25,
  /** A check that has not ended by then is stopped. */
  signalModelCheckSecondsMax: 30,

  // OpenRTB
  biddersPerMarketMax: 100,
  /** In the table of rates. */
  currenciesMax: 1_000,
  noticeOriginsMax: 100,
  publishersPerMarketMax: 100_000,
  bidderHeadersMax: 32,
  bidderHeaderLengthMax: 4_096,
  bidderListEntriesMax: 1_000,
  bidderRequestsPerSecondMax: 1_000_000,
  /** Pairs of a country and a publisher, in one hour on one replica. */
  bidderReportSourcesMax: 5_000,
  bidderReportRowsMax: 20_000,
  bidderReportDaysMax: 92,
  /** It is written out again for each bidder. */
  bidRequestBytesMax: 256 * 1024,
  impsPerRequestMax: 100,
  openRtbListEntriesMax: 10_000,
  impListEntriesMax: 1_000,
  tmaxMsMax: 10_000,
  consentStringLengthMax: 16_384,
  /** Twenty lists that each span every registered vendor stay under this. */
  consentRangeIdsMax: 10_000,
  consentRestrictedIdsMax: 100_000,
  consentCacheBytesMax: 32 * 1024 * 1024,
  gppSectionsMax: 64,
  gppCacheEntriesMax: 10_000,
  bidResponseBytesMax: 2 * 1024 * 1024,
  bidsPerResponseMax: 500,
  /** Keeps one bidder from making a pod slow to fill. */
  podBidsPerBidderMax: 32,
  bidListEntriesMax: 100,
  /** A long id in many macros would otherwise swell a small answer into a huge one. */
  macroCharactersMax: 16_384,
  noticeUrlLengthMax: 16_384,
  openRequestsPerBidderMax: 2_048,
  openNoticesPerBidderMax: 20_000,
  openBillingNoticesPerBidderMax: 256,
  noticeRetryHours: 24,
  /** Long enough to invoice a month that has closed. */
  failedNoticeDays: 45,
  markupMinutes: 60,
  /** A longer `exp` would keep a billing URL for longer than any token lasts. */
  bidExpiryDaysMax: 366,

  // First-price floors and Prebid
  observationRowsMax: 100_000,
  observedBidsMax: 20,
  senderObservationsPerDayMax: 256,
  senderAuctionsPerRefitMax: 10,
  /** Prebid Server drops a larger model group, and refuses a larger file. */
  prebidRulesMax: 100,
  prebidFieldsMax: 3,
  prebidFileBytesMax: 102_400,
  prebidJsRulesMax: 4_000,
  importedFloorRulesMax: 2_000,
  importedFloorGroupsMax: 20,
  importedFloorFieldsMax: 12,
  importedFloorBytesMax: 5_000_000,
  floorImportsPerMarketMax: 500,

  // Multi-unit auctions and autobidders
  unitsMax: 1_000_000_000,
  stepsPerBidMax: 100_000,
  autobidderUnitsMax: 100,
  /** Units times price steps. A solve's time and memory grow with its square: here about 50 MB. */
  autobidderSizeMax: 5_000,
  autobidderContextsMax: 1_000,
  /** Nodes of the bid graph visited for one bid, over all known contexts. */
  autobidderNodesMax: 20_000_000,
  autobidderRoundsMax: 1_000_000_000,
  autobiddersPerAuctionMax: 100,
  pastRowsMax: 200_000,
  /** Of a file's auctions, only the latest are learned from. */
  pastAuctionsMax: 1_000,

  // Bundles and audits
  bundleItemsMax: 100,
  /** A set of them fits in one small integer. */
  combinatorialItemsMax: 30,
  bundleBiddersMax: 100,
  /** Every bundle of ten items. */
  bundlesMax: 1_023,
  /** Unit-demand and combinatorial auctions are solved exactly, once and then again for each winner. */
  bundleSearchStepsMax: 1_000_000,
  /** A year. */
  periodSecondsMax: 31_536_000,
  auditAuctionsMax: 20_000,
  auditEffortMax: 100,
  /** A step takes about a nanosecond, so this keeps an audit to minutes. */
  auditStepsMax: 200_000_000_000,
  networkBiddersMax: 16,
  /** Bidders times items or bundles. Training time grows faster than this. */
  networkBidsMax: 128,
  /** Of a unit-demand or combinatorial market. Its network scores every one. */
  networkAllocationsMax: 2_048,
  networkStepsMax: 1_000_000,
  networkWidthMax: 256,
  networkDepthMax: 6,

  // Procurement
  lotsMax: 10_000,
  claimWeightMax: 1_000,
  discountsMax: 20,
  /** Past this, the solver's tolerance could hide a whole unit. */
  unitsWithTermsMax: 10_000_000,
  /** For the award and all its payments. A tender that is not proven by then is refused. */
  tenderSecondsMax: 120,
  attributesMax: 100,
  attributeSizeMax: 1_000_000_000_000,
  costPointsMax: 10_000,
  /** Training pads every lot to the largest one. */
  networkSuppliersMax: 100,
  procurementStepsMax: 100_000,
} as const;
