import { type BarChart, barChartSvg, type LineChart, lineChartSvg, seriesColour } from './charts.js';
import { formatCell, holdsFigures, type Table } from './table.js';

/** A string is a paragraph. All text is escaped. */
export type Block = string | { heading: string } | { warning: string } | Table | LineChart | BarChart;

const STYLE = `
:root { color-scheme: light dark; --rule: #8884 }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; line-height: 1.2 }
h2 { font-size: 1.2rem; margin-top: 2.2rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; width: 100%; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--rule); text-align: left }
.figure { text-align: right }
td.figure { white-space: nowrap }
.warning { border-left: 4px solid #e69f00; background: #e69f0018; padding: .6rem 1rem }
figure { margin: 2rem 0; break-inside: avoid }
figure svg { font-size: 12px; width: 100% }
figcaption { font-weight: 600 }
.key { margin-right: 1.2rem; font-size: .9rem; white-space: nowrap }
@media print { body { max-width: none; margin: 0; font-size: 10pt } .table { overflow: visible } table { font-size: 7.5pt } th, td { padding: .2rem .3rem } tr { break-inside: avoid } h2 { break-after: avoid } }`;

/** One file with no script and no outside resource, so that it can be mailed or served as it is. */
export function renderPage(title: string, blocks: Block[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
<main>
<h1>${escaped(title)}</h1>
${blocks.map(renderBlock).join('\n')}
</main>
</html>
`;
}

function renderBlock(block: Block): string {
  if (typeof block === 'string') return `<p>${escaped(block)}</p>`;
  if ('heading' in block) return `<h2>${escaped(block.heading)}</h2>`;
  if ('warning' in block) return `<p class="warning">${escaped(block.warning)}</p>`;
  if ('rows' in block) return renderTable(block);
  const plot = 'bars' in block ? barChartSvg(block) : renderKey(block) + lineChartSvg(block);
  return `<figure><figcaption>${escaped(block.title)}</figcaption>${plot}</figure>`;
}

function renderKey({ series }: LineChart): string {
  const keys = series.map(({ name, style }, index) => {
    const mark = style === 'dots' ? '●' : style === 'dashed' ? '╍' : '━';
    return `<span class="key"><span style="color:${seriesColour(index)}">${mark}</span> ${escaped(name)}</span>`;
  });
  return series.length > 1 ? `<div>${keys.join(' ')}</div>` : '';
}

function renderTable(table: Table): string {
  const classes = table.columns.map((_, column) => (holdsFigures(table, column) ? ' class="figure"' : ''));
  const renderRow = (tag: string, cells: string[]): string =>
    `<tr>${cells.map((cell, column) => `<${tag}${classes[column]}>${escaped(cell)}</${tag}>`).join('')}</tr>`;
  const body = table.rows.map((row) => renderRow('td', row.map(formatCell))).join('\n');
  return `<div class="table"><table><thead>${renderRow('th', table.columns)}</thead><tbody>${body}</tbody></table></div>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
