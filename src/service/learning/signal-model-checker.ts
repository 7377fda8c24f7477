import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { JobProcess } from '../jobs/job-process.js';
import { Market } from '../markets/market.js';

/** Each check is a process of its own. */
const CHECKS_AT_ONCE_MAX = 2;

/** Checks the ONNX files that users upload. */
@Injectable()
export class SignalModelChecker {
  private checks = 0;

  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** A file that hangs or crashes the runtime takes only its own process with it. */
  async check(market: Market, file: Uint8Array): Promise<void> {
    if (this.checks >= CHECKS_AT_ONCE_MAX)
      throw new Problem('overloaded', 'other signal models are being checked');
    const { id, name, settings } = market;
    const worker = new JobProcess(
      {
        workUrl: new URL('signal-check.work.js', import.meta.url).href,
        market: { id, name, settings, activeModel: null },
        options: {},
        checkpoint: file,
        connection: this.database.connection,
      },
      { megabytes: this.config.JOB_MEMORY_MB, seconds: LIMITS.signalModelCheckSecondsMax },
    );
    this.checks++;
    const ending = await worker.ending.finally(() => this.checks--);
    if (ending.type === 'failed') throw new Problem('invalid-model', ending.reason);
    if (ending.type === 'lost') throw new Problem('invalid-model', 'the signal model crashed its check');
  }
}
