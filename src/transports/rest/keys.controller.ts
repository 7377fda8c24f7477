import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import type { Static } from '@sinclair/typebox';
import type { ApiKey } from '../../platform/database/generated/client.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { pageOf } from '../../platform/http/pages.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { KeyList, KeysQuery, KeyView, NewKey } from './keys.dto.js';
import { KeysService } from '../../platform/auth/keys.service.js';

function viewOf({ tokenHash: _, markets, createdAt, revokedAt, ...key }: ApiKey): Static<typeof KeyView> {
  return {
    ...key,
    markets: markets.length > 0 ? markets : null,
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}

@Controller('v1/keys')
export class KeysController {
  constructor(private readonly keys: KeysService) {}

  @Post()
  @Endpoint({ right: 'admin', summary: 'Make an API key', status: 201, answer: KeyView })
  async create(@Body() key: NewKey): Promise<Static<typeof KeyView>> {
    return viewOf(await this.keys.create(key));
  }

  @Get()
  @Endpoint({ right: 'admin', summary: 'List API keys, newest first', answer: KeyList })
  async list(@Query() { limit, after }: KeysQuery): Promise<Static<typeof KeyList>> {
    const rows = await this.keys.list(limit && limit + 1, after);
    const [page, next] = pageOf(rows, limit ?? Infinity, ({ id }) => id);
    return { keys: await mapInTurns(page, viewOf), next };
  }

  @Delete(':id')
  @Endpoint({ right: 'admin', summary: 'Revoke an API key', status: 204 })
  revoke(@Param('id') id: string): Promise<void> {
    return this.keys.revoke(id);
  }
}
