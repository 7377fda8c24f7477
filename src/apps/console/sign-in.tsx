import { Button, Card, Center, Checkbox, PasswordInput, Stack, Title } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { createClient, OutcryError, unwrap } from '../client/index.js';
import { codeOf } from './shared/api.js';
import { Brand } from './parts/brand.js';
import { Failure } from './parts/states.js';
import { signIn } from './shared/token.js';

async function check(token: string): Promise<string> {
  // Anything else could not even be sent in a header.
  if (!/^[!-~]+$/.test(token)) throw new OutcryError(401, { code: 'unauthenticated' });
  await unwrap(createClient({ url: location.origin, token }).GET('/v1/session'));
  return token;
}

export function SignIn(): ReactNode {
  const [token, setToken] = useInputState('');
  const [remember, setRemember] = useInputState(false);
  const attempt = useMutation({ mutationFn: check, onSuccess: (valid) => signIn(valid, remember) });
  const isWrong = codeOf(attempt.error) === 'unauthenticated';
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
            <PasswordInput
              label="Token"
              description="The admin token that Outcry printed when it first started, or a key made for you."
              autoComplete="current-password"
              autoFocus
              required
              withAsterisk={false}
              value={token}
              onChange={setToken}
              error={isWrong && 'That token is not valid. It may have been revoked.'}
            />
            <Checkbox label="Keep me signed in on this computer" checked={remember} onChange={setRemember} />
            {!isWrong && <Failure error={attempt.error} />}
            <Button type="submit" loading={attempt.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      </Card>
    </Center>
  );
}
