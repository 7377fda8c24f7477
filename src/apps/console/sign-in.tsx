import { Alert, Button, Card, Center, Checkbox, PasswordInput, Stack, Title } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { createClient, OutcryError, unwrap } from '../client/index.js';
import { useAction } from './parts/action.js';
import { Brand } from './parts/brand.js';
import { Failure } from './parts/states.js';
import { codeOf, PATIENCE_MS } from './shared/api.js';
import { signIn, signOutReason } from './shared/token.js';

const REFUSALS: Record<string, string | undefined> = {
  unauthenticated: 'That token is not valid. It may have been revoked.',
  forbidden: 'That key is for a program. The console needs one with the right to read.',
};

async function check(token: string): Promise<string> {
  // Anything else could not even be sent in a header.
  if (!/^[!-~]+$/.test(token)) throw new OutcryError(401, { code: 'unauthenticated' });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  await unwrap(createClient({ url: location.origin, token }).GET('/v1/session', { signal }));
  return token;
}

export function SignIn(): ReactNode {
  const [token, setToken] = useInputState('');
  const [remember, setRemember] = useInputState(false);
  const attempt = useAction(check, { onSuccess: (valid) => signIn(valid, remember) });
  const refusal = REFUSALS[codeOf(attempt.error) ?? ''];
  const reason = signOutReason();
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>Sign in · Outcry</title>
      <Card w={420} padding="xl" shadow="sm">
        <form
          onSubmit={(event) => {
            event.preventDefault();
            attempt.mutate(token.trim());
          }}
        >
          <Stack>
            <Brand />
            <Title fz={22}>Sign in</Title>
            {reason && attempt.isIdle && <Alert color="yellow">{reason}</Alert>}
            <PasswordInput
              label="Token"
              description="The admin token that Outcry printed when it first started, or a key made for you."
              autoComplete="current-password"
              autoFocus
              required
              withAsterisk={false}
              value={token}
              onChange={setToken}
              error={refusal}
            />
            <Checkbox label="Keep me signed in on this computer" checked={remember} onChange={setRemember} />
            {!refusal && <Failure error={attempt.error} />}
            <Button type="submit" loading={attempt.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      </Card>
    </Center>
  );
}
