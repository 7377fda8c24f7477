import { Controller, Get } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { Config } from '../../platform/config/config.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { VERSION } from '../../platform/runtime/version.js';
import { Caller } from '../../platform/auth/caller.js';

const Session = Type.Object({
  actor: Type.String({ description: 'How the history of changes names the holder.' }),
  rights: Type.Array(Type.String()),
  reachesAll: Type.Boolean({ description: 'False for a key that lists markets or autobidders.' }),
  version: Type.String(),
  notice: Type.Optional(Type.String({ description: 'What the console shows above every page.' })),
});

@Controller('v1/session')
export class SessionController {
  constructor(private readonly config: Config) {}

  @Get()
  @Endpoint({ right: 'read', checksMarkets: true, summary: 'What the token may do', answer: Session })
  read(@WhoCalls() caller: Caller): Static<typeof Session> {
    return {
      actor: caller.actor,
      rights: [...caller.rights],
      reachesAll: caller.reaches(undefined),
      version: VERSION,
      notice: this.config.CONSOLE_NOTICE,
    };
  }
}
