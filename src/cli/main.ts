#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../runtime/version.js';
import { addServe } from './serve.js';

const program = new Command('outcry')
  .description('Auctions with learned reserves and rankings')
  .version(VERSION);

addServe(program);

try {
  await program.parseAsync();
} catch (error) {
  const { clearProgress, printable } = await import('./output.js');
  clearProgress();
  process.stderr.write(`outcry: ${printable((error as Error).message)}\n`);
  process.exit(1);
}
