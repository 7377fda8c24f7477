import { chromium, type Browser, type Dialog, type Page } from 'playwright-core';
import { findProgram } from './processes.js';

export const CHROMIUM =
  findProgram('chromium') ?? findProgram('chromium-browser') ?? findProgram('google-chrome');

export const WIDE = { width: 1360, height: 800 };
export const NARROW = { width: 360, height: 740 };

export function launchBrowser() {
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}

/** A new tab, with a list that collects whatever no page should ever do, and a queue of answers to its dialogs. */
export async function openTab(browser: Browser, origin: string) {
  const page = await browser.newPage({
    viewport: WIDE,
    reducedMotion: 'reduce',
    baseURL: `${origin}/console/`,
  });
  page.setDefaultTimeout(120_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(`threw ${error.message}`));
  const answers: ((dialog: Dialog) => Promise<void>)[] = [];
  const unexpected = (dialog: Dialog) => (
    faults.push(`opened a dialog: ${dialog.message()}`),
    dialog.dismiss()
  );
  page.on('dialog', (dialog) => (answers.shift() ?? unexpected)(dialog));
  page.on(
    'request',
    (request) => new URL(request.url()).origin !== origin && faults.push(`asked for ${request.url()}`),
  );
  page.on('console', (message) => {
    // The browser logs every refusal by the API as well. A breach of the content security policy is logged here too.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  return { page, faults, answers };
}

/** Waits for a heading, and for nothing on the page to be loading. */
export async function settled(page: Page) {
  await page.locator('main:has(h1):not(:has([aria-label=Loading]))').waitFor();
}

export function sidewaysOverflow(page: Page) {
  return page.evaluate<number>('document.documentElement.scrollWidth - innerWidth');
}
