import { pino } from 'pino';

/** JSON lines on standard error. Nothing logs a request's headers or body. */
export const log = pino(
  {
    // An error from `pg` can carry its client, and so a password.
    serializers: {
      err: ({ name, message, stack, code, cause }: NodeJS.ErrnoException) => ({
        name,
        message,
        code,
        cause: cause instanceof Error ? cause.message : undefined,
        stack,
      }),
    },
  },
  pino.destination({ dest: 2, sync: true }),
);
