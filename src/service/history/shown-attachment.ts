type Fields = Record<string, unknown>;

interface Answer {
  seatbid: { bid: (Fields & { ext: Fields })[] }[];
}

interface Attachment {
  openrtb?: { answer?: Answer | null; asked?: string; billing?: unknown };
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

/** Earlier releases stored markup and billing URLs in the attachment, and nobody is shown those. */
export function shownAttachmentOf(json: string): Attachment {
  const attachment: Attachment = JSON.parse(json);
  const { openrtb } = attachment;
  if (!openrtb) return attachment;
  const answer = openrtb.answer && bareAnswerOf(openrtb.answer);
  return { ...attachment, openrtb: { ...openrtb, answer, billing: undefined } };
}
