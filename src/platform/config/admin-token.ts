import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function adminTokenPath(dataDir: string): string {
  return join(dataDir, 'admin-token');
}

export function readAdminToken(dataDir: string): string | undefined {
  const path = adminTokenPath(dataDir);
  return (existsSync(path) && readFileSync(path, 'utf8').trim()) || undefined;
}

export function createAdminToken(dataDir: string): string {
  const token = randomBytes(24).toString('hex');
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(adminTokenPath(dataDir), `${token}\n`, { mode: 0o600 });
  return token;
}
