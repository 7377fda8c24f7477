import { parseHTML } from 'linkedom';
import { expect, it } from 'vitest';
import { toCsv } from '../../../src/files/output/csv.js';
import { renderPage } from '../../../src/files/output/page.js';

it('keeps text from running as a formula, and numbers as they are', () => {
  const rows = [['=1+1'], ['@SUM(A1)'], [' +A1'], ['-2+3'], ['-2.5'], [-3], ['a,"b"'], [null]];
  expect(toCsv({ columns: ['=x'], rows }).split('\r\n')).toEqual([
    `"'=x"`,
    `"'=1+1"`,
    `"'@SUM(A1)"`,
    `"' +A1"`,
    `"'-2+3"`,
    '-2.5',
    '-3',
    '"a,""b"""',
    '',
    '',
  ]);
});

it('keeps text from becoming markup anywhere in a page', () => {
  const text = '"></svg></title><script>alert(1)</script>';
  const points = [1, 2].map((x) => ({ x, y: x, low: 0, high: 3 }));
  const { document } = parseHTML(
    renderPage(text, [
      text,
      { heading: text },
      { warning: text },
      { columns: [text], rows: [[text]] },
      { title: text, valueLabel: text, bars: [{ name: text, value: 1, low: 0, high: 2 }] },
      {
        title: text,
        xLabel: text,
        yLabel: text,
        series: [
          { name: text, points },
          { name: text, points: [], style: 'dots' },
        ],
      },
    ]),
  );
  expect(document.querySelectorAll('script')).toHaveLength(0);
  expect(document.querySelectorAll('svg')).toHaveLength(2);
  expect(document.querySelector('td').textContent).toBe(text);
});
