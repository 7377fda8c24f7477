import type { Command } from 'commander';
import { withJsonOption } from './shared/flags.js';

export function addArchiveCommands(program: Command): void {
  withJsonOption(program.command('export <file>'))
    .description('write everything in the database (DATABASE_URL, or else DATA_DIR) to one file')
    .action(async (file, flags) => (await import('./actions/archive.js')).exportTo(file, flags));
  withJsonOption(program.command('restore <file>'))
    .description('load an exported file into a new database (DATABASE_URL, or else DATA_DIR)')
    .action(async (file, flags) => (await import('./actions/archive.js')).restoreFrom(file, flags));
}
