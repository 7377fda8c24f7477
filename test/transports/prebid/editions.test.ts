import { expect, it } from 'vitest';
import { MarketEditions } from '../../../src/transports/prebid/editions.js';
import { join, writeFile } from '../../../src/transports/prebid/editions.worker.js';
import { singlePriceFormat } from '../../../src/core/formats/single-price/format.js';
import { floorIn } from './matching.js';

const group = { currency: 'USD', rate: 1, fields: ['size'], rules: [{ values: ['1x1'], floor: 2 }] };
const imported = { version: 1, groups: [group] };

const marketWith = (floor: number): any => ({
  format: singlePriceFormat,
  settings: { format: 'first-price', currency: 'USD', floor },
  strength: 0,
  importedFloors: { news: imported },
  floorsImportedFor: (publisher: string) => (publisher === 'news' ? [imported] : []),
});

it('joins and writes imported floors on other threads, once for all who ask, and again after a failure', async () => {
  const tasks: string[] = [];
  const run = async (name: string, task: any): Promise<any> => {
    if (tasks.push(name) === 1) throw new Error('the thread ended');
    return structuredClone({ join, writeFile }[name as 'join'](structuredClone(task)));
  };
  const floorOf = async (editions: MarketEditions, publisher = 'news') =>
    floorIn(JSON.parse(String(await editions.fileFor('js', publisher))).modelGroups[0], { size: '1x1' });

  const first = new MarketEditions(marketWith(1), new Map(), run, undefined);
  await expect(floorOf(first)).rejects.toThrow('the thread ended');
  expect(await Promise.all([floorOf(first), floorOf(first), floorOf(first, 'other')])).toEqual([2, 2, 1]);
  expect(await floorOf(new MarketEditions(marketWith(3), new Map(), run, first))).toBe(3);
  expect(tasks).toEqual(['join', 'join', 'writeFile', 'writeFile']);
});
