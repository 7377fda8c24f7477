import { useMutation, type UseMutationOptions, type UseMutationResult } from '@tanstack/react-query';
import { useRef } from 'react';

/** The second click of a double click must not reach the button, nor whatever has taken its place. */
export function ignoreRepeatedClicks(): void {
  addEventListener('click', swallowRepeat, { capture: true });
}

function swallowRepeat(event: MouseEvent): void {
  if (event.detail <= 1) return removeEventListener('click', swallowRepeat, { capture: true });
  event.preventDefault();
  event.stopPropagation();
}

/** A mutation that runs once, however often it is asked for while it is under way. */
export function useAction<Answer, Input = void>(
  act: (input: Input) => Promise<Answer>,
  options?: Omit<UseMutationOptions<Answer, unknown, Input>, 'mutationFn'>,
): UseMutationResult<Answer, unknown, Input> {
  const isBusy = useRef(false);
  const mutation = useMutation({
    ...options,
    mutationFn: act,
    onSettled(...outcome) {
      isBusy.current = false;
      return options?.onSettled?.(...outcome);
    },
  });
  const mutate: typeof mutation.mutate = (...input) => {
    if (isBusy.current) return;
    isBusy.current = true;
    ignoreRepeatedClicks();
    mutation.mutate(...input);
  };
  return { ...mutation, mutate };
}
