import { LIMITS } from '../../core/base/limits.js';

/**
 * Runs in the publisher's page. It keeps the page's own floors, which Prebid would drop for a fetched file, and
 * reports each ad unit's auction, those without bids too. It finds its market from its own address and its key in
 * `data-key`. `fileCurrency` is that of the floors file.
 */
const SCRIPT = `(fileCurrency) => {
  const { src, dataset } = document.currentScript;
  const pbjs = (window[dataset.global || 'pbjs'] ||= {});
  const only = (values) => (values.length === 1 ? values[0] : '*');
  const text = (value) => (value ? String(value).slice(0, 256) : undefined);
  const requestsOf = (auction) => auction.bidderRequests.flatMap(({ bids }) => bids);
  const floorMinOf = (request) => request.ortb2Imp?.ext?.prebid?.floors?.floorMin ?? request.floorData?.floorMin;

  function sizesOf({ mediaTypes = {} }, type) {
    const { sizes, playerSize, image } = mediaTypes[type] || {};
    return (sizes || playerSize || (image?.sizes ? [image.sizes] : [])).map((size) => [].concat(size).join('x'));
  }

  // The values by which the floors module matches a request.
  function featuresOf(auction, request) {
    const { adUnitCode, mediaTypes = {}, ortb2Imp: { tagid, ext } = {} } = request;
    const adServer = ext?.data?.adserver;
    const slot = window.googletag?.pubads?.().getSlots?.()
      .find((one) => [one.getAdUnitPath(), one.getSlotElementId()].includes(adUnitCode));
    const mediaType = only(Object.keys(mediaTypes));
    const link = document.createElement('a');
    link.href = auction.bidderRequests[0].refererInfo?.topmostLocation || location.href;
    return {
      domain: text(link.hostname),
      adUnitCode: text(adUnitCode),
      gpid: text(ext?.gpid || tagid || ext?.data?.pbadslot),
      gptSlot: text((adServer?.name === 'gam' && adServer.adslot) || slot?.getAdUnitPath()),
      mediaType,
      size: only(sizesOf(request, mediaType)),
    };
  }

  // Fewer wildcards win, and then the rule that is exact further left. A field that only the page knows may match
  // or not, so the search goes on past its rules and the highest floor counts.
  function floorIn({ schema: { fields = [], delimiter = '|' } = {}, values = {}, default: fallback = 0 }, features) {
    const rules = Object.entries(values).map(([key, floor]) => {
      const parts = key.toLowerCase().split(delimiter);
      const wildcards = parts.map((part) => Number(part === '*'));
      return { parts, floor, rank: wildcards.filter(Boolean).length * 2 ** parts.length + parseInt(wildcards.join(''), 2) };
    });
    let highest = 0;
    for (const { parts, floor } of rules.sort((one, other) => one.rank - other.rank)) {
      const fits = (part, at) => part === '*' || part === features[fields[at]]?.toLowerCase();
      if (parts.length !== fields.length || !parts.every((part, at) => fits(part, at) || !(fields[at] in features))) continue;
      highest = Math.max(highest, Number(floor) || 0);
      if (parts.every(fits)) return highest;
    }
    return Math.max(highest, fallback);
  }

  // The highest of the page's own floors for any media type and size of a request.
  function ownFloorOf(auction, request) {
    const { data } = pbjs.getConfig('floors') || {};
    const unit = auction.adUnits.find(({ adUnitId }) => adUnitId === request.adUnitId);
    const shared = auction.adUnits.find(({ floors }) => floors?.schema)?.floors;
    const groups = data ? (data.modelGroups || [{}]).map((group) => ({ ...data, ...group })) : [];
    if (unit?.floors) groups.push({ ...shared, values: undefined, ...unit.floors });
    const features = featuresOf(auction, request);
    const kinds = Object.keys(request.mediaTypes || {}).flatMap((mediaType) => {
      const sizes = sizesOf(request, mediaType);
      return (sizes.length > 0 ? sizes : ['*']).map((size) => ({ ...features, mediaType, size }));
    });
    return Math.max(0, ...groups.map(({ currency = 'USD', ...group }) => {
      const floor = Math.max(0, ...kinds.map((kind) => floorIn(group, kind)));
      try {
        return currency === fileCurrency ? floor : pbjs.convertCurrency(floor, currency, fileCurrency);
      } catch {
        return 0;
      }
    }));
  }

  function keepOwnFloors(auction) {
    const requests = requestsOf(auction).filter(({ floorData }) => floorData?.location === 'fetch');
    const floors = new Map();
    // Prebid may match all ad units of one code as one, so they share the highest floor.
    for (const request of new Map(requests.map((one) => [one.adUnitId, one])).values()) {
      const code = request.adUnitCode;
      floors.set(code, Math.max(floors.get(code) || 0, ownFloorOf(auction, request)));
    }
    for (const request of requests) {
      const floorMin = floors.get(request.adUnitCode);
      if (floorMin <= (floorMinOf(request) || 0)) continue;
      const { ortb2Imp: imp = {}, ortb2Imp: { ext = {} } = {} } = request;
      const prebid = { ...ext.prebid, floors: { ...ext.prebid?.floors, floorMin } };
      request.ortb2Imp = { ...imp, ext: { ...ext, prebid } };
    }
  }

  function observe(auction, request, at, file) {
    const { adUnitId, floorData = {} } = request;
    const features = featuresOf(auction, request);
    const isDrawn = floorData.location === 'fetch' && floorData.skippedReason !== 'not_found';
    const ownFloor = floorMinOf(request) || undefined;
    // Without a bidder, the floor comes without that bidder's adjustment.
    let told = request.getFloor?.call({ ...request, bidder: undefined }, { mediaType: '*', size: '*' });
    if (file && isDrawn && !floorData.skipped) {
      const group = file.modelGroups?.find(({ modelVersion }) => modelVersion === floorData.modelVersion);
      if (!group) return [];
      told = { floor: Math.max(floorIn(group, features), ownFloor || 0), currency: file.currency };
    }
    return {
      id: text([auction.auctionId, at].join('/')),
      page: text(auction.auctionId),
      features,
      floor: told?.floor,
      ownFloor,
      currency: told?.currency,
      modelVersion: isDrawn ? floorData.modelVersion : undefined,
      skipped: isDrawn ? floorData.skipped : undefined,
      bids: auction.bidsReceived
        .filter((bid) => bid.adUnitId === adUnitId && !bid.dealId && bid.cpm > 0 && bid.cpm <= ${LIMITS.amountMax})
        .map(({ bidderCode, cpm, currency }) => ({ bidder: text(bidderCode), price: Number(cpm), currency: currency || 'USD' })),
    };
  }

  function report(auction, file) {
    const requests = new Map();
    for (const request of requestsOf(auction)) {
      if (!requests.get(request.adUnitId)?.getFloor) requests.set(request.adUnitId, request);
    }
    const observations = [...requests.values()].flatMap((request, at) => observe(auction, request, at, file));
    if (observations.length === 0) return;
    fetch(new URL('observations', src).href, {
      method: 'POST',
      keepalive: true,
      headers: { authorization: 'Bearer ' + dataset.key, 'content-type': 'application/json' },
      body: JSON.stringify({ observations }),
    }).catch(() => {});
  }

  // Prebid forgets an auction's floors three seconds after its end, so they are read from the file again.
  async function reportLate(auction) {
    const url = pbjs.getConfig('floors')?.endpoint?.url;
    if (!url || Date.now() - auction.auctionEnd < 2500) return report(auction);
    report(auction, await fetch(url).then((answer) => answer.json()).catch(() => ({})));
  }

  (pbjs.que ||= []).push(() => {
    const past = (type) => pbjs.getEvents().filter(({ eventType }) => eventType === type).map(({ args }) => args);
    const ended = past('auctionEnd');
    pbjs.onEvent('auctionInit', keepOwnFloors);
    pbjs.onEvent('auctionEnd', (auction) => report(auction));
    past('auctionInit').filter(({ auctionId }) => !ended.some((one) => one.auctionId === auctionId)).forEach(keepOwnFloors);
    ended.forEach(reportLate);
  });
}`;

export function analyticsScript(fileCurrency = 'USD'): string {
  return `(${SCRIPT})(${JSON.stringify(fileCurrency)});\n`;
}
