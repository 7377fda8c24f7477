import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Confirm } from '../../parts/confirm.js';
import { BackButton, Facts } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Section } from '../../parts/layout.js';
import { useRecentDays } from '../../parts/recent-days.js';
import { Loaded } from '../../parts/states.js';
import { api, client, LIVE } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { formatNumber } from '../../shared/text.js';
import { PartnerForm, PausePartner } from './partner-form.js';
import { Traffic } from './traffic.js';
import { LABELS, type Partner, PARTNER_ROUTE, STATUSES } from './words.js';

export function OnePartner({ name }: { name: string }): ReactNode {
  const { path, href } = useMarket();
  const [, navigate] = useLocation();
  const isAdmin = useIsAdmin();
  const period = useRecentDays(7);
  const params = { path: { ...path, bidder: name } };
  const query = api.useQuery('get', PARTNER_ROUTE, { params }, LIVE);
  const changes = query.data && isAdmin && (
    <>
      <FormButton label="Edit" title={name} variant="default" size="xs">
        {(close) => <PartnerForm partner={query.data} onClose={close} />}
      </FormButton>
      <PausePartner {...query.data} />
      <Confirm
        label="Remove"
        question={`Remove ${name}?`}
        colour="red"
        call={() => client.DELETE(PARTNER_ROUTE, { params })}
        onDone={() => navigate(href('partners'))}
      >
        Its address and secrets are deleted, and its charges stay. To stop asking it for a while, pause it.
      </Confirm>
    </>
  );
  return (
    <Page
      title={name}
      about={query.data && `A partner · ${STATUSES[query.data.health.status][1]}`}
      actions={
        <>
          {period.picker}
          {changes}
          <BackButton href={href('partners')} />
        </>
      }
    >
      <Loaded query={query} height={420}>
        {(partner) => (
          <>
            <Traffic name={name} period={period} />
            <Settings partner={partner} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Settings({ partner }: { partner: Partner }): ReactNode {
  const { requestsPerSecond, timeoutMs, vendorId } = partner;
  return (
    <Section title="Settings">
      <Facts
        facts={{
          [LABELS.url]: partner.url,
          'Secret headers': Object.keys(partner.headers).join(', ') || 'None',
          'User and password': partner.credentials && 'Stored',
          [LABELS.requestsPerSecond]: requestsPerSecond ? formatNumber(requestsPerSecond) : 'No limit',
          [LABELS.timeoutMs]: timeoutMs ? `${formatNumber(timeoutMs)} ms` : 'As long as the request allows',
          [LABELS.countries]: partner.countries.join(', ') || 'All',
          [LABELS.mediaTypes]: partner.mediaTypes.join(', ') || 'All',
          [LABELS.seats]: partner.seats.join(', '),
          [LABELS.vendorId]: vendorId?.toString(),
          [LABELS.noticeOrigins]: partner.noticeOrigins.join(', '),
          [LABELS.gzip]: partner.gzip && 'Yes',
        }}
      />
    </Section>
  );
}
