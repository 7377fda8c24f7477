import { Box, Button, Fieldset, Group, Modal, type ModalProps, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { mayLeave } from '../shared/leaving.js';
import { Ask } from './confirm.js';
import { Failure } from './states.js';
import type { FormStatus } from './use-form.js';

interface FormProps {
  form: FormStatus;
  /** The label of its button. */
  submit: string;
  /** The title of a refusal, such as "Nothing was saved". */
  failed?: string;
  /** What to say after a send, in a form that stays on its page. */
  done?: string;
  onCancel?: () => void;
  readOnly?: boolean;
  /** For a long form of stored values. Its button waits for an edit, and then stays in view. */
  sticky?: boolean;
  children: ReactNode;
}

export function Form({
  form,
  submit,
  failed,
  done,
  onCancel,
  readOnly,
  sticky,
  children,
}: FormProps): ReactNode {
  const { isChanged, isPending, question } = form;
  const status = isPending ? '' : isChanged ? sticky && 'You have unsaved changes.' : form.isDone && done;
  return (
    <form
      ref={form.ref}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        form.submit();
      }}
    >
      <Fieldset variant="unstyled" className="fields" disabled={readOnly} miw={0}>
        <Stack gap={sticky ? 'lg' : 'md'}>
          {children}
          {!readOnly && (
            <Stack gap="sm" className={sticky && isChanged ? 'sticky-bar' : undefined}>
              {Boolean(form.failure) && (
                <Box ref={bringIntoView}>
                  <Failure error={form.failure} title={failed} isWrite />
                </Box>
              )}
              <Group gap="sm">
                <Button type="submit" disabled={sticky && !isChanged} loading={isPending}>
                  {submit}
                </Button>
                {onCancel && (
                  <Button variant="default" onClick={() => mayLeave() && onCancel()}>
                    Cancel
                  </Button>
                )}
                {sticky && isChanged && (
                  <Button variant="default" disabled={isPending} onClick={form.reset}>
                    Discard
                  </Button>
                )}
                <Text size="sm" c="dimmed" role="status">
                  {status}
                </Text>
              </Group>
            </Stack>
          )}
        </Stack>
      </Fieldset>
      {question && (
        <Ask colour="red" {...question} opened onAnswer={form.answer}>
          <Text size="sm">{question.consequence}</Text>
        </Ask>
      )}
    </form>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

/** A dialog around a form, which asks before it drops edits. */
export function FormDialog({ onClose, ...props }: ModalProps): ReactNode {
  return <Modal closeOnClickOutside={false} {...props} onClose={() => mayLeave() && onClose()} />;
}
