import { Controller, Get } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { Config } from '../../platform/config/config.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { VERSION } from '../../platform/runtime/version.js';
import { Caller, PARTIES } from '../../platform/auth/caller.js';

const Session = Type.Object({
  actor: Type.String({ description: 'How the history of changes names the holder.' }),
  rights: Type.Array(Type.String()),
  reachesAll: Type.Boolean({
    description: 'False for a key that lists markets, autobidders, bidders or publishers.',
  }),
  markets: Type.Optional(Type.Array(Type.String(), { description: 'For a key that lists them.' })),
  autobidders: Type.Optional(Type.Array(Type.String(), { description: 'For a key that lists them.' })),
  bidders: Type.Optional(Type.Array(Type.String(), { description: 'For a key that lists them.' })),
  publishers: Type.Optional(Type.Array(Type.String(), { description: 'For a key that lists them.' })),
  version: Type.String(),
  notice: Type.Optional(Type.String({ description: 'What the console shows above every page.' })),
});

const LISTS = ['markets', 'autobidders', ...PARTIES] as const;

@Controller('v1/session')
export class SessionController {
  constructor(private readonly config: Config) {}

  @Get()
  @Endpoint({
    right: 'read',
    checksMarkets: true,
    checksParties: PARTIES,
    summary: 'What the token may do',
    answer: Session,
  })
  read(@WhoCalls() caller: Caller): Static<typeof Session> {
    return {
      actor: caller.actor,
      rights: [...caller.rights],
      reachesAll: caller.reaches(undefined),
      ...Object.fromEntries(
        LISTS.filter((list) => caller[list].length > 0).map((list) => [list, caller[list]]),
      ),
      version: VERSION,
      notice: this.config.CONSOLE_NOTICE,
    };
  }
}
