import createFetchClient, { type Client, type ClientOptions } from 'openapi-fetch';
import type { components, paths } from './generated/api.js';

export type { components, operations, paths } from './generated/api.js';
export type OutcryClient = Client<paths>;
export type ProblemDocument = components['schemas']['Problem'];

export interface OutcryOptions extends Omit<ClientOptions, 'baseUrl'> {
  /** Such as `http://127.0.0.1:3000`. */
  url: string;
  /** The admin token or an API key. */
  token: string;
}

/** A call that the service refused, or that something on the way to it did. */
export class OutcryError extends Error {
  override readonly name = 'OutcryError';
  /** Absent when the answer did not come from Outcry. */
  readonly code?: ProblemDocument['code'];

  constructor(
    readonly status: number,
    problem?: Partial<ProblemDocument>,
  ) {
    super(problem?.detail ?? `the server answered ${status}`);
    this.code = problem?.code;
  }
}

/** A client whose paths, bodies and answers are typed from `openapi.json`. It runs in Node and in browsers. */
export function createClient({ url, token, ...options }: OutcryOptions): OutcryClient {
  const client = createFetchClient<paths>({ ...options, baseUrl: url });
  client.use({ onRequest: ({ request }) => request.headers.set('authorization', `Bearer ${token}`) });
  return client;
}

/** The body of a call's answer. A refusal is thrown as an `OutcryError`. */
export async function unwrap<Data>(
  call: Promise<{ data?: Data; error?: ProblemDocument; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await call;
  if (!response.ok) throw new OutcryError(response.status, error);
  return data as Data;
}
