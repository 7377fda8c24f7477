/**
 * Runs in the publisher's page, and reports each ad unit's auction, those without bids too.
 * It finds its market from its own address and its key in `data-key`.
 */
export const ANALYTICS_SCRIPT = `(() => {
  const { src, dataset } = document.currentScript;
  const pbjs = (window[dataset.global || 'pbjs'] ||= {});
  const only = (values) => (values.length === 1 ? values[0] : '*');

  function observe(auction, request) {
    const { adUnitCode, floorData = {}, mediaTypes = {}, ortb2Imp } = request;
    const { banner, video } = mediaTypes;
    const adServer = ortb2Imp?.ext?.data?.adserver;
    const mediaType = only(Object.keys(mediaTypes));
    const sizes = mediaType === '*' ? [] : banner?.sizes || video?.playerSize || [];
    const bids = auction.bidsReceived.filter((bid) => bid.adUnitCode === adUnitCode && !bid.dealId && bid.cpm > 0);
    const isDrawn = floorData.location === 'fetch' && floorData.skippedReason !== 'not_found';
    return {
      id: [auction.auctionId, adUnitCode].join('/').slice(0, 256),
      features: {
        domain: location.hostname,
        adUnitCode,
        gptSlot: adServer?.name === 'gam' ? adServer.adslot : undefined,
        mediaType,
        size: only(sizes.map((size) => size.join('x'))),
      },
      // Without a bidder, the floor comes without that bidder's adjustment.
      floor: request.getFloor?.call({ ...request, bidder: undefined }, { mediaType: '*', size: '*' })?.floor,
      modelVersion: isDrawn ? floorData.modelVersion : undefined,
      skipped: isDrawn ? floorData.skipped : undefined,
      bids: bids.map(({ bidderCode, cpm }) => ({ bidder: bidderCode, price: cpm })),
      currency: bids[0]?.currency,
    };
  }

  function report(auction) {
    const requests = new Map();
    for (const request of auction.bidderRequests.flatMap(({ bids }) => bids)) {
      if (!requests.get(request.adUnitCode)?.getFloor) requests.set(request.adUnitCode, request);
    }
    fetch(new URL('observations', src).href, {
      method: 'POST',
      keepalive: true,
      headers: { authorization: 'Bearer ' + dataset.key, 'content-type': 'application/json' },
      body: JSON.stringify({ observations: [...requests.values()].map((request) => observe(auction, request)) }),
    }).catch(() => {});
  }

  (pbjs.que ||= []).push(() => pbjs.onEvent('auctionEnd', report));
})();
`;
