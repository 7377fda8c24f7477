import { Agent, request, RetryAgent } from 'undici';
import type { Proposer } from '../../core/learning/audit/language-model.js';

const TIMEOUT_MS = 120_000;
const REPLY_BYTES_MAX = 1 << 20;
const RETRIES = { maxRetries: 3, maxTimeout: 30_000, statusCodes: [429, 500, 502, 503, 504] };

/** An OpenAI-compatible service. Only the operator's configuration names one. */
interface ChatEndpoint {
  /** What comes before `/chat/completions`. */
  url: string;
  model: string;
  key?: string;
}

/** Waits as long as a rate limit asks, and follows no redirect. Its errors reach the sheet, so they hold no address or reply. */
export function chatProposer({ url, model, key }: ChatEndpoint): Proposer {
  const agent = new Agent({
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    maxResponseSize: REPLY_BYTES_MAX,
  });
  const dispatcher = new RetryAgent(agent, { ...RETRIES, methods: ['POST'] });
  const ask = async (
    messages: object[],
  ): Promise<{ choices?: { message?: { content?: unknown } }[] } | null> => {
    const { statusCode, body } = await request(`${url.replace(/\/+$/, '')}/chat/completions`, {
      dispatcher,
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: key && `Bearer ${key}` },
      body: JSON.stringify({ model, messages }),
    });
    if (statusCode === 200) return JSON.parse(await body.text());
    await body.dump();
    throw Object.assign(new Error(), { statusCode });
  };
  return {
    name: model,
    async propose(instructions, question) {
      const reply = await ask([
        { role: 'system', content: instructions },
        { role: 'user', content: question },
      ]).catch(({ statusCode, code, name }) => {
        throw new Error(
          statusCode
            ? `the endpoint answered ${statusCode}`
            : `no usable answer from the endpoint (${code ?? name})`,
        );
      });
      const content = reply?.choices?.[0]?.message?.content;
      if (typeof content !== 'string') throw new Error("the endpoint's answer is not a chat completion");
      return content;
    },
  };
}
