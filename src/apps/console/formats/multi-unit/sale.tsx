import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { FieldRows } from '../../parts/field-rows.js';
import { NumberField } from '../../parts/number-field.js';
import { type BidFieldsProps, SALE_WORDS, type SaleFormat } from '../../shared/sale-format.js';
import { counted, formatNumber } from '../../shared/text.js';

type Step = Record<'price' | 'quantity', number>;
type Units = { units: number };

function StepFields({ lot, at }: BidFieldsProps<Units>): ReactNode {
  const steps = at<Partial<Step>[]>('steps');
  return (
    <>
      <Text size="sm">Each row asks for that many more units, at up to that price for each.</Text>
      <FieldRows noun="price" rows={steps.value} empty={{}} least={1} onChange={steps.onChange}>
        {(row) => [
          <NumberField
            key="units"
            label="Units"
            unit="whole"
            min={1}
            max={lot.units}
            required
            {...at<number>('steps', row, 'quantity')}
          />,
          <NumberField
            key="price"
            label="Price of a unit"
            unit="money"
            required
            {...at<number>('steps', row, 'price')}
          />,
        ]}
      </FieldRows>
    </>
  );
}

export const multiUnitSale: SaleFormat<{ steps: Step[] }, Units> = {
  words: { ...SALE_WORDS, reserve: 'Reserve for a unit', payment: 'Pays in all' },
  catalogueColumns: { units: 'Units on sale', floor: 'Reserve', cost: 'Worth to you unsold' },
  catalogueExample: 'Lot,Description,Units,Reserve\n1,Permits for 2031,5000,60\n2,Permits for 2032,2000,55\n',
  offerOf: ({ units }) => counted(units, 'unit'),
  emptyBid: () => ({ steps: [{} as Step] }),
  BidFields: StepFields,
  // The service takes the highest price first.
  bodyOf: ({ steps }) => ({ steps: steps.toSorted((one, other) => other.price - one.price) }),
  describeBid: ({ steps }, price) =>
    steps.map((step) => `${formatNumber(step.quantity)} at ${price(step.price)}`).join(', '),
  missesReserve: ({ steps }, reserve) => steps.some(({ price }) => price < reserve),
  bidOfResult: ({ steps = [] }) => ({ steps: steps as Step[] }),
  winningsOf: ({ units }) => counted(Number(units), 'unit'),
};
