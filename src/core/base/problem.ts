/** Every refusal, with its HTTP status. The codes are stable, and `docs/errors.md` explains each. */
export const PROBLEM_STATUS = {
  'invalid-input': 400,
  'invalid-file': 400,
  'invalid-model': 400,
  expired: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  'too-slow': 408,
  'wrong-state': 409,
  'too-few-samples': 409,
  'version-mismatch': 412,
  'too-large': 413,
  'unsupported-media-type': 415,
  'id-reused': 422,
  'rate-limited': 429,
  internal: 500,
  overloaded: 503,
  'database-unavailable': 503,
  'storage-full': 503,
  'model-unavailable': 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** An RFC 9457 problem document. */
export interface ProblemBody {
  title: string;
  status: number;
  code: ProblemCode;
  detail: string;
}

/** An expected refusal. Its message names the field or line, and is shown to the caller. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    options?: ErrorOptions,
  ) {
    super(detail, options);
  }

  get status(): number {
    return PROBLEM_STATUS[this.code];
  }

  toJSON(): ProblemBody {
    return {
      title: this.code.replaceAll('-', ' '),
      status: this.status,
      code: this.code,
      detail: this.message,
    };
  }
}

/** A refusal of one entry of a batch, as a value. A 503 concerns the whole request, and is thrown on. */
export function asRefusal(error: unknown): Problem {
  if (error instanceof Problem && error.status < 500) return error;
  throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function refusedOr<Value>(work: () => Value): Value | Problem {
  try {
    return work();
  } catch (error) {
    return asRefusal(error);
  }
}

/** Undefined in place of a refusal. */
export function unlessRefused<Value>(work: () => Value): Value | undefined {
  const result = refusedOr(work);
  return result instanceof Problem ? undefined : result;
}

export function invalid(detail: string): Problem {
  return new Problem('invalid-input', detail);
}

/** For a request that may only create. `what` is such as "a campaign boots". */
export function alreadyThere(what: string): Problem {
  return new Problem('version-mismatch', `there is already ${what}`);
}
