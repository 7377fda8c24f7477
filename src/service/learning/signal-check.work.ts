import { checkSignalModel } from '../../core/formats/single-price/signals/upload-check.js';
import type { JobContext } from '../jobs/job.js';

/** CPU time, since this process runs at a low priority and may wait long for a core. */
function cpuTimeMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export async function work({ checkpoint }: JobContext): Promise<void> {
  // Loading the runtime is not the model's cost.
  await import('onnxruntime-node');
  await checkSignalModel(checkpoint!, cpuTimeMs);
}
