import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { BidderField, useOwnBidder } from '../../parts/bidder-field.js';
import { Note, RowActions, StatusBadge } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Form } from '../../parts/form.js';
import { useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket, useSession } from '../../shared/context.js';
import { filledIn } from '../../shared/filled.js';
import { formatMarketTime } from '../../shared/market-time.js';
import { idProblem } from '../../shared/names.js';
import { FieldError } from '../../shared/refusal.js';
import type { Lot, Sale } from '../../shared/sale-format.js';
import { capitalised } from '../../shared/text.js';
import { SALE_ROUTE } from './words.js';

const ROUTE = `${SALE_ROUTE}/auctions/{auction}/bids/{bidder}` as const;

interface LotProps {
  sale: Sale;
  lot: Lot;
}

type DialogProps = LotProps & { onClose: () => void };

const receiptsOf = ({ sale, lot }: LotProps): NonNullable<Sale['receipts']> =>
  sale.receipts?.filter(({ auction }) => auction === lot.id) ?? [];

export function OwnReceipts(props: LotProps): ReactNode {
  const { market } = useMarket();
  const hasOneName = useSession().bidders?.length === 1;
  const receipts = receiptsOf(props);
  if (receipts.length === 0) return 'None';
  return receipts.map(({ bidder, placedAt }) => (
    <div key={bidder}>
      <StatusBadge status={['teal', hasOneName ? 'Placed' : `Placed for ${bidder}`]} />
      <Note>{formatMarketTime(market, placedAt)}</Note>
    </div>
  ));
}

/** A bidder's key acts on its own bids. The operator enters those that came by post. */
export function BidActions(props: LotProps): ReactNode {
  const { sale, lot } = props;
  const { bid } = useMarket().format.sale.words;
  const hasBids = sale.receipts ? receiptsOf(props).length > 0 : Boolean(lot.bids);
  const label = !sale.receipts ? `Enter a ${bid}` : hasBids ? 'Change' : capitalised(bid);
  return (
    <RowActions>
      <FormButton
        label={label}
        title={`A ${bid} for ${lot.id}`}
        variant={sale.receipts && !hasBids ? 'filled' : 'default'}
        size="xs"
      >
        {(close) => <BidForm {...props} onClose={close} />}
      </FormButton>
      {hasBids && (
        <FormButton
          label="Withdraw"
          title={`Withdraw from ${lot.id}?`}
          width="md"
          variant="default"
          size="xs"
        >
          {(close) => <WithdrawForm {...props} onClose={close} />}
        </FormButton>
      )}
    </RowActions>
  );
}

function BidForm({ sale, lot, onClose }: DialogProps): ReactNode {
  const { format, path, price } = useMarket();
  const { words, BidFields } = format.sale;
  const asked = sale.asked ?? [];
  const bodyOf = ({ bidder: _, ...bid }: { bidder: string }): Record<string, unknown> =>
    filledIn(format.sale.bodyOf?.(bid) ?? bid);
  const form = useForm({
    initial: { ...format.sale.emptyBid(lot), bidder: useOwnBidder() },
    check: (values) => ({ bidder: idProblem(values.bidder), ...format.sale.check?.(values, asked) }),
    // It cannot be read back, so this is the only chance to see a slip.
    confirm(values) {
      const bid = bodyOf(values);
      const warning =
        lot.reserve !== null && format.sale.missesReserve(bid, lot.reserve) ? ` ${words.missedReserve}` : '';
      return {
        question: `Seal this ${words.bid}?`,
        consequence: `For ${lot.id}, from ${values.bidder.trim()}: ${format.sale.describeBid(bid, price)}.${warning} Keep a note of it, since it cannot be shown again before the close.`,
        label: `Place the ${words.bid}`,
        colour: warning ? 'red' : 'indigo',
      };
    },
    send: (values) =>
      unwrap(
        client.PUT(ROUTE, {
          params: { path: { ...path, sale: sale.name, auction: lot.id, bidder: values.bidder.trim() } },
          body: bodyOf(values),
        }),
      ),
    onDone: onClose,
  });
  const facts = [
    format.sale.offerOf?.(lot),
    lot.reserve !== null && `${words.reserve}: ${price(lot.reserve)}`,
    `It replaces any earlier ${words.bid} for this lot in the same name.`,
  ];
  return (
    <Form form={form} submit="Review" failed="Nothing was placed" onCancel={onClose}>
      <Text size="sm" c="dimmed">
        {facts.filter(Boolean).join('. ')}
      </Text>
      {useSession().bidders?.length !== 1 && <BidderField label={words.bidder} {...form.field('bidder')} />}
      <BidFields lot={lot} asked={asked} at={form.at} />
    </Form>
  );
}

function WithdrawForm({ sale, lot, onClose }: DialogProps): ReactNode {
  const { format, path } = useMarket();
  const { words } = format.sale;
  const salePath = { ...path, sale: sale.name };
  const form = useForm({
    initial: { bidder: receiptsOf({ sale, lot }).at(0)?.bidder ?? '' },
    check: ({ bidder }) => ({ bidder: idProblem(bidder) }),
    async send({ bidder }) {
      await unwrap(
        client.DELETE(ROUTE, { params: { path: { ...salePath, auction: lot.id, bidder: bidder.trim() } } }),
      );
      if (sale.receipts) return;
      // The service answers alike whether or not there was a bid, and the operator may have mistyped the name.
      const { auctions } = await unwrap(client.GET(SALE_ROUTE, { params: { path: salePath } }));
      if (auctions.find(({ id }) => id === lot.id)?.bids === lot.bids)
        throw new FieldError(
          'bidder',
          `The lot has as many ${words.bid}s as before. Check how the name is spelled.`,
        );
    },
    onDone: onClose,
  });
  return (
    <Form form={form} submit={`Withdraw the ${words.bid}`} failed="Nothing was withdrawn" onCancel={onClose}>
      <Text size="sm">It is deleted unread. A new one can be placed until the close.</Text>
      {useSession().bidders?.length !== 1 && <BidderField label={words.bidder} {...form.field('bidder')} />}
    </Form>
  );
}
