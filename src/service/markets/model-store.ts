import { createHash } from 'node:crypto';
import { Problem } from '../../core/base/problem.js';
import type { Format } from '../../core/contracts/format.js';
import type { ModelArtifact } from '../../core/contracts/learner.js';
import type { Queries } from '../../platform/database/sql.js';

export interface LoadedModel {
  version: number;
  model: unknown;
  parameters: unknown;
  hasNetwork: boolean;
}

interface StoredArtifact {
  parameters: string;
  network: Uint8Array<ArrayBuffer> | null;
  checksum: string;
}

function checksumOf(parameters: string, network: Uint8Array | null): string {
  return createHash('sha256')
    .update(parameters)
    .update(network ?? '')
    .digest('hex');
}

export function toStored(artifact: ModelArtifact): StoredArtifact {
  const parameters = JSON.stringify(artifact.parameters);
  const network = artifact.network ? new Uint8Array(artifact.network) : null;
  return { parameters, network, checksum: checksumOf(parameters, network) };
}

export async function readArtifact(
  queries: Queries,
  marketId: number,
  version: number,
): Promise<ModelArtifact> {
  const [stored] = await queries.query<StoredArtifact>(
    'SELECT parameters, network, checksum FROM models WHERE market_id = $1 AND version = $2',
    [marketId, version],
  );
  if (!stored) throw new Problem('not-found', `there is no model ${version}`);
  if (checksumOf(stored.parameters, stored.network) !== stored.checksum) {
    throw unusable(version, 'it does not match its checksum');
  }
  return { parameters: JSON.parse(stored.parameters), network: stored.network ?? undefined };
}

export async function loadModel(
  queries: Queries,
  marketId: number,
  version: number,
  format: Format,
): Promise<LoadedModel> {
  const artifact = await readArtifact(queries, marketId, version);
  const model = await format.loadModel(artifact).catch((error: Error) => {
    throw unusable(version, error.message);
  });
  return { version, model, parameters: artifact.parameters, hasNetwork: artifact.network !== undefined };
}

export async function readNotes(
  queries: Queries,
  marketId: number,
  version: number,
): Promise<Record<string, unknown>> {
  const [{ notes }] = await queries.query<{ notes: Record<string, unknown> }>(
    'SELECT notes FROM models WHERE market_id = $1 AND version = $2',
    [marketId, version],
  );
  return notes;
}

function unusable(version: number, cause: string): Problem {
  return new Problem(
    'model-unavailable',
    `model ${version} cannot be opened (${cause}): activate another version, or none`,
  );
}
