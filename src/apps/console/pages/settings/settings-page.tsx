import { Alert } from '@mantine/core';
import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Page } from '../../parts/layout.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { Changes } from './changes.js';
import { CurrencyRates } from './currency-rates.js';
import { ImportedFloors } from './imported-floors.js';
import { SettingsForm } from './settings-form.js';

export function SettingsPage(): ReactNode {
  const { format } = useMarket();
  return (
    <Page title="Settings" about={`${format.label}. ${format.about}`}>
      {!useIsAdmin() && (
        <Alert role="note" icon={<Lock size={18} />} py="xs">
          Your key may read settings, but not change them.
        </Alert>
      )}
      <SettingsForm />
      {format.sellsByOpenRtb && <ImportedFloors />}
      {format.sellsByOpenRtb && <CurrencyRates />}
      <Changes />
    </Page>
  );
}
