import { expect, it, onTestFinished } from 'vitest';
import { chatProposer } from '../../../../src/service/learning/chat-proposer.js';
import { languageModelOracle } from '../../../../src/core/learning/audit/language-model.js';
import { casesOf, Search } from '../../../../src/core/learning/audit/search.js';
import { formatNamed } from '../../../../src/core/formats/registry.js';
import { seededRandom } from '../../../../src/core/base/random.js';
import { market, samplesOf } from '../../formats/bundles/support.js';
import { completion, mockChat, proposing } from './mock-chat.js';

const SHADE = { entry: 'price', action: 'scale', amount: 0.5 };

/** First price, where one bidder values the item at 1 and the other at 0.25. */
async function attack(replies, calls) {
  const chat = await mockChat(replies);
  onTestFinished(chat.close);
  const samples = samplesOf(market(2, 1, { items: ['price'] }), 1, 1, (_, seat) => [seat === 0 ? 1 : 0.25]);
  const game = await formatNamed('first-price').game(samples, { format: 'first-price', floor: 0 }, null);
  const search = new Search(game, casesOf(game, [0], seededRandom(1)));
  const proposer = chatProposer({ url: chat.url, model: 'mock', key: 'key' });
  const remark = await languageModelOracle(proposer, calls).attack(search, seededRandom(1));
  return { remark, gains: [...search.bestGains], requests: chat.requests };
}

it('simulates proposals, feeds the best back, and names no bidder', async () => {
  const fenced = completion(
    `Try:\n\`\`\`json\n{"proposals": [{"edits": [{"entry": "*", "action": "set", "amount": 0.3}]}]}\n\`\`\``,
  );
  const { remark, gains, requests } = await attack([proposing(SHADE), fenced], 2);
  expect([remark, gains]).toEqual(['2 calls gave 2 usable proposals', [700_000, 0]]);
  expect(requests[0]).toMatchObject({
    path: '/v1/chat/completions',
    authorization: 'Bearer key',
    body: { model: 'mock' },
  });
  expect(JSON.parse(requests[1].body.messages[1].content).bestSoFar).toEqual([
    { edits: [SHADE], meanGain: 0.25 },
  ]);
  expect(JSON.stringify(requests)).not.toContain('bidder-0');
});

it('passes over malformed replies and proposals, and keeps wild ones legal', async () => {
  const { remark, gains } = await attack(
    [
      completion('I cannot help with that.'),
      { body: '<html>' },
      completion('{"proposals": "none"}'),
      { body: '{"choices": []}' },
      proposing(
        { ...SHADE, entry: 'other' },
        { ...SHADE, amount: '1' },
        { ...SHADE, amount: -1e308 },
        { ...SHADE, amount: 1e308 },
        SHADE,
      ),
    ],
    5,
  );
  expect(remark).toMatch(/^5 calls gave 3 usable proposals and 6 faults/);
  expect(gains).toEqual([500_000, 0]);
});

it('waits out a rate limit', async () => {
  const { remark, requests } = await attack(
    [{ status: 429, headers: { 'retry-after': '1' }, body: '{}' }, proposing(SHADE)],
    1,
  );
  expect([remark, requests.length]).toEqual(['1 calls gave 1 usable proposals', 2]);
});

it.each([
  [{ status: 429, headers: { 'retry-after': '0.01' } }, 'answered 429'],
  [{ status: 401, body: 'wrong key' }, 'answered 401'],
  [{ status: 307, headers: { location: '/elsewhere' } }, 'answered 307'],
  [completion('x'.repeat(2 << 20)), 'no usable answer'],
])('gives up on an endpoint that keeps failing, and says so %#', async (reply, fault) => {
  const { remark, gains } = await attack([reply], 50);
  expect(remark).toMatch(/^3 calls gave 0 usable proposals/);
  expect(remark).toContain(fault);
  expect(gains).toEqual([0, 0]);
});
