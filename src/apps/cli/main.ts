#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../../platform/runtime/version.js';
import {
  addArchiveCommands,
  addAward,
  addBacktest,
  addLearning,
  addReserves,
  addVerify,
} from './file-commands.js';
import { addLadder } from './ladder.js';
import { addClear, addSale } from './sale-commands.js';
import { addDemo, addServe } from './serve.js';
import { addAudit, addBids, addImport, addModels, addRefit } from './server-commands.js';
import { addSimulate } from './simulate.js';

const program = new Command('outcry')
  .description('Auctions with learned reserves and rankings')
  .version(VERSION);

addServe(program);
addDemo(program);
addImport(program);
addBids(program);
addRefit(program);
addModels(program);
addBacktest(program);
addReserves(program);
addSale(program);
addClear(program);
addSimulate(program);
addLearning(program);
addAudit(program);
addVerify(program);
addAward(program);
addLadder(program);
addArchiveCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const { clearProgress, printable } = await import('./shared/output.js');
  clearProgress();
  const { message, code, cause } = error as Error & { code?: string; cause?: NodeJS.ErrnoException };
  const isDatabase = code === 'database-unavailable' && cause;
  process.stderr.write(
    `outcry: ${printable(isDatabase ? `the database cannot be used: ${cause.message || cause.code}` : message)}\n`,
  );
  process.exit(1);
}
