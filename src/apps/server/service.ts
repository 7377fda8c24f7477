import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { KeysService } from '../../platform/auth/keys.service.js';
import type { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { migrate } from '../../platform/database/migrate.js';
import type { Connection } from '../../platform/database/sql.js';
import { shedOverload } from '../../platform/http/admission.js';
import { readBodies } from '../../platform/http/bodies.js';
import { guardRoutes } from '../../platform/http/guard-routes.js';
import { lingerOnClose } from '../../platform/http/lingering-close.js';
import { writeLongAnswersInTurns } from '../../platform/http/long-answers.js';
import { ProblemFilter, sendProblem } from '../../platform/http/problems.js';
import { addShortcut } from '../../platform/http/shortcut.js';
import { ValidationPipe } from '../../platform/http/validation.pipe.js';
import { keepMemoryLean } from '../../platform/runtime/lean-memory.js';
import { log } from '../../platform/runtime/log.js';
import { convertFirstRelease } from '../../service/upgrade/first-release.js';
import { ExchangeController } from '../../transports/openrtb/exchange.controller.js';
import { AuctionsController } from '../../transports/rest/auctions.controller.js';
import { EventsController } from '../../transports/rest/events.controller.js';
import { AppModule } from './app.module.js';
import { serveApiDocs } from './openapi.js';
import { serveConsole } from './serve-console.js';

/** A character of an id may take twelve in a path. */
const PATH_PART_LENGTH_MAX = 12 * LIMITS.idLengthMax;
/** How long a stop waits for requests in progress. */
const DRAIN_MS = 10_000;

export interface Service {
  url: string;
  /** Finishes the requests in progress, hands back jobs and closes the database. */
  stop(): Promise<void>;
}

export async function createApp(config: Config, database: Database): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    skipMiddie: true,
    trustProxy: config.PROXY_HOPS > 0 && ((_address: string, hop: number) => hop < config.PROXY_HOPS),
    return503OnClosing: false,
    routerOptions: { maxParamLength: PATH_PART_LENGTH_MAX },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error),
  });
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.over(config, database), adapter, {
    bodyParser: false,
    abortOnError: false,
    logger: false,
  });
  readBodies(adapter.getInstance());
  guardRoutes(adapter.getInstance(), app.get(KeysService), config.hasRole('api'));
  writeLongAnswersInTurns(adapter.getInstance());
  shedOverload(adapter.getInstance());
  lingerOnClose(app.getHttpServer());
  app.useGlobalFilters(new ProblemFilter()).useGlobalPipes(new ValidationPipe());
  serveApiDocs(app);
  if (config.hasRole('api')) {
    serveConsole(adapter.getInstance());
    const [auctions, events] = [app.get(AuctionsController), app.get(EventsController)];
    const exchange = app.get(ExchangeController);
    addShortcut(
      app.getHttpServer(),
      app.get(KeysService),
      (url, request) =>
        auctions.busyRouteOf(url, request.socket) ??
        events.busyRouteOf(url) ??
        exchange.busyRouteOf(url, request),
    );
  }
  return app;
}

/** Migrates the database and listens. `config.ADMIN_TOKEN` must be set. */
export async function startService(config: Config, connection: Connection): Promise<Service> {
  keepMemoryLean();
  log.level = config.LOG_LEVEL;
  const database = new Database(connection);
  await migrate(database);
  await convertFirstRelease(database, config.UPGRADE_TIME_ZONE);
  const app = await createApp(config, database);
  await app.listen(config.PORT, config.HOST);
  return {
    url: await app.getUrl(),
    async stop() {
      setTimeout(() => app.getHttpServer().closeAllConnections(), DRAIN_MS).unref();
      await app.close();
      await database.close();
    },
  };
}
