import type { ReactNode } from 'react';
import type { Answer } from '../../shared/api.js';
import { DataTable } from '../../parts/data-table.js';
import { formatTime, modelName, sentence, spaced, words } from '../../shared/text.js';

type Change = Answer<'/v1/markets/{market}/changes'>['changes'][number];

function describe({ action, detail }: Change): string {
  if (action === 'created') return 'Created the market.';
  if (action === 'promotion' || action === 'rollback') {
    const { model, reason } = detail as { model: number | null; reason?: string };
    const name = modelName(model).toLowerCase();
    return `${action === 'promotion' ? 'Promoted' : 'Rolled back to'} ${name}. ${reason ? sentence(reason) : ''}`;
  }
  const parts = Object.entries(detail).map(([name, value]) => {
    return `${spaced(name)} ${value === null ? 'cleared' : typeof value === 'string' ? value : JSON.stringify(value)}`;
  });
  return `${words(action)}: ${parts.join(', ')}.`;
}

export function Changes({ changes }: { changes: Change[] }): ReactNode {
  return (
    <DataTable
      label="Changes"
      pageSize={8}
      rows={changes}
      columns={[
        { title: 'When', cell: ({ createdAt }) => formatTime(createdAt) },
        { title: 'Who', cell: ({ actor }) => actor },
        { title: 'What', kind: 'prose', cell: describe },
      ]}
    />
  );
}
