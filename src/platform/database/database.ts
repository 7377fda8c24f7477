import { PrismaPg } from '@prisma/adapter-pg';
import { Problem } from '../../core/base/problem.js';
import { Prisma, PrismaClient } from './generated/client.js';
import { databaseFailure, type Queries, Sql } from './sql.js';

export type AdminTransaction = Prisma.TransactionClient;

interface AdapterFault {
  cause?: { originalCode?: string };
  meta?: { driverAdapterError?: AdapterFault };
}

function rethrow(error: unknown): never {
  if (error instanceof Problem || error instanceof Prisma.PrismaClientValidationError) throw error;
  const fault = error as AdapterFault;
  throw databaseFailure(error, (fault.meta?.driverAdapterError ?? fault).cause?.originalCode);
}

/** One pool, used by Prisma for admin queries and directly for batches. */
export class Database extends Sql {
  /** Prisma names the schema in its queries, between quotes, but does not escape it. */
  private readonly escapedSchema = this.connection.address.schema?.replaceAll('"', '""');
  readonly prisma = new PrismaClient({
    adapter: new PrismaPg(this.pool, { schema: this.escapedSchema }),
  }).$extends({
    query: { $allOperations: ({ args, query }) => query(args).catch(rethrow) },
  }) as unknown as PrismaClient;

  async adminTransaction<Result>(work: (transaction: AdminTransaction) => Promise<Result>): Promise<Result> {
    const { timeoutMs } = this.connection;
    let ownFailure: unknown;
    try {
      return await this.prisma.$transaction(
        (transaction) => work(transaction).catch((error: unknown) => Promise.reject((ownFailure = error))),
        { maxWait: timeoutMs, timeout: timeoutMs },
      );
    } catch (error) {
      if (error === ownFailure) throw error;
      rethrow(error);
    }
  }
}

/** Lets code that is written for the pool read within an admin transaction. */
export function queriesOf(transaction: AdminTransaction): Queries {
  return { query: (text, values = []) => transaction.$queryRawUnsafe(text, ...values) };
}
