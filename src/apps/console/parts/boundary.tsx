import { Button } from '@mantine/core';
import { Component, type ReactNode } from 'react';
import { Empty } from './states.js';

/** Keeps a fault in one page from blanking the whole console. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        If Outcry has just been upgraded, reloading will help. The fault was: {this.state.error.message}
      </Empty>
    );
  }
}
