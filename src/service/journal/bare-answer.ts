type Fields = Record<string, unknown>;

export interface Answer {
  seatbid: { bid: (Fields & { ext: Fields })[] }[];
}

/** An OpenRTB answer that says who won and at what price, without the markup, URLs and extensions that its bidders wrote. */
export function bareAnswerOf<Whole extends Answer>(answer: Whole): Whole {
  const seatbid = answer.seatbid.map((seat) => ({
    ...seat,
    bid: seat.bid.map(({ id, impid, price, dealid, adomain, cid, crid, adid, ext }) => {
      const { bidder, origbidcpm, origbidcur, auction, bid, campaign, item } = ext;
      const own = { bidder, origbidcpm, origbidcur, auction, bid, campaign, item };
      return { id, impid, price, dealid, adomain, cid, crid, adid, ext: own };
    }),
  }));
  return { ...answer, seatbid };
}
