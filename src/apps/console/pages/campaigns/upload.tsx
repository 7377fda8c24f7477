import { Alert, Autocomplete } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { CircleCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Reading } from '../../../../files/logs/report.js';
import { unwrap } from '../../../client/index.js';
import { BackButton } from '../../parts/details.js';
import { DownloadButton } from '../../parts/download.js';
import { Page, Section } from '../../parts/layout.js';
import { type Sending, Upload } from '../../parts/upload/upload.js';
import { client } from '../../shared/api.js';
import { useMarket, useSession } from '../../shared/context.js';
import { counted, formatNumber } from '../../shared/text.js';
import { LABELS } from './words.js';

type Counts = Record<'created' | 'changed' | 'unchanged' | 'ads' | 'adsRemoved', number>;

const COLUMNS = {
  campaign: 'Campaign',
  item: 'Item',
  bidder: LABELS.bidder,
  price: 'Highest bid',
  keywords: 'Keywords',
  categories: 'Categories',
  daily_budget: LABELS.dailyBudget,
  budget: LABELS.budget,
  target_return: LABELS.targetReturn,
  starts_at: LABELS.startsAt,
  ends_at: LABELS.endsAt,
  paused: 'Paused',
  status: 'Status',
  currency: 'Currency',
  match_type: 'Match type',
};

const EXAMPLE = `Campaign,Item,Max bid,Keywords,Daily budget
Spring sale,sandal,0.60,sandals; flip flops,25
Spring sale,clog,0.45,clogs,25
`;

/** Each change of the seller sends the file again. */
const TYPING_PAUSE_MS = 600;

function describe({ created, changed, unchanged, ads, adsRemoved }: Counts): string {
  const removed =
    adsRemoved > 0 ? ` Removed, since the file leaves them out: ${counted(adsRemoved, 'ad')}.` : '';
  return `${counted(ads, 'ad')} in ${counted(created + changed + unchanged, 'campaign')}: ${formatNumber(created)} new, ${formatNumber(changed)} changed and ${formatNumber(unchanged)} unchanged.${removed}`;
}

export function CampaignUpload(): ReactNode {
  const { path, href } = useMarket();
  const { bidders } = useSession();
  const [typedBidder, setBidder] = useState('');
  const [bidder] = useDebouncedValue(typedBidder.trim(), TYPING_PAUSE_MS);
  const [stored, setStored] = useState<Counts>();
  const send = ({ query, request }: Sending, dryRun: 'true' | 'false'): Promise<Counts & Reading> =>
    unwrap(
      client.POST('/v1/markets/{market}/campaigns', {
        params: { path, query: { ...query, dryRun, bidder: bidder || undefined } },
        ...request,
      }),
    );
  return (
    <Page
      title="Upload campaigns"
      about="The rows of a campaign replace its ads, and other campaigns stay as they are. All of the file takes effect, or none."
      actions={<BackButton href={href('campaigns')} />}
    >
      {stored && (
        <Alert role="status" color="teal" icon={<CircleCheck />} title="The file was saved">
          {describe(stored)}
        </Alert>
      )}
      <Section
        title="A row for each ad"
        about="It needs columns for the campaign, the item and the bid. Budgets, dates, keywords and categories are optional."
        actions={
          <DownloadButton
            label="An example"
            size="xs"
            fileName="campaigns.csv"
            read={async () => new Blob([EXAMPLE])}
          />
        }
      >
        {bidders?.length !== 1 && (
          <Autocomplete
            label={LABELS.bidder}
            description="For new campaigns, if the file has no column of sellers."
            maw={380}
            data={bidders}
            value={typedBidder}
            onChange={setBidder}
          />
        )}
        <Upload
          label="Campaign file"
          columns={COLUMNS}
          check={(sending: Sending) => {
            setStored(undefined);
            return send(sending, 'true');
          }}
          checkKey={bidder}
          summary={describe}
          action="Save these campaigns"
          disabled={bidder !== typedBidder.trim()}
          store={(sending) => send(sending, 'false')}
          onStored={setStored}
        />
      </Section>
    </Page>
  );
}
