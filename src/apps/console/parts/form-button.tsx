import { Button, type ButtonProps, type ModalProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { FormDialog } from './form.js';

interface FormButtonProps extends Omit<ButtonProps, 'children'> {
  label: string;
  title?: string;
  width?: ModalProps['size'];
  children: (close: () => void) => ReactNode;
}

/** Opens a form in a dialog. */
export function FormButton({
  label,
  title = label,
  width = 'lg',
  children,
  ...button
}: FormButtonProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...button} onClick={open}>
        {label}
      </Button>
      <FormDialog opened={opened} onClose={close} title={title} size={width}>
        {children(close)}
      </FormDialog>
    </>
  );
}
