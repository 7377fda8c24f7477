import pg from 'pg';
import { type ClientOptions, ServerClient } from './client.js';
import type { Tls } from './tls.js';

/** While the server is read-only, connections live this long. They still serve reads. */
const READ_ONLY_LIFETIME_MS = 500;

export interface ServerAddress extends pg.ClientConfig {
  /** Their URLs. The next is tried when a host is away or read-only. */
  otherHosts?: string[];
  tls?: Tls;
  /** Without it, the role's own search path holds. */
  schema?: string;
}

/** A pool that leaves a read-only server, since after a failover its name or the next host leads to the new primary. */
export function serverPool(config: ServerAddress & pg.PoolConfig): pg.Pool {
  const hosts = [config.connectionString, ...(config.otherHosts ?? [])];
  const [idle, lent, retired] = [new Set<pg.Client>(), new Set<pg.Client>(), new WeakSet<pg.Client>()];
  let turn = 0;
  let retiring: NodeJS.Timeout | undefined;

  // The pool removes a connection that reports an error while it is not in use.
  const drop = (client: pg.Client): boolean => client.emit('error', new Error('the server was read-only'));

  function retireAll(): void {
    retiring = undefined;
    for (const client of lent) retired.add(client);
    for (const client of idle) drop(client);
    idle.clear();
  }

  class Client extends ServerClient {
    constructor() {
      const ownTurn = turn;
      const onUnfit: ClientOptions['onUnfit'] = (fault) => {
        if (turn === ownTurn) turn++;
        if (fault === 'read-only') retiring ??= setTimeout(retireAll, READ_ONLY_LIFETIME_MS).unref();
      };
      super({ ...config, connectionString: hosts[turn % hosts.length], onUnfit } as ClientOptions);
    }
  }

  return new pg.Pool({ ...config, Client: Client as unknown as typeof pg.Client })
    .on('acquire', (client) => {
      idle.delete(client);
      lent.add(client);
    })
    .on('release', (_error, client) => {
      lent.delete(client);
      if (retired.has(client)) drop(client);
      else idle.add(client);
    })
    .on('remove', (client) => idle.delete(client));
}
