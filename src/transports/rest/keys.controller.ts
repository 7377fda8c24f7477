import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import type { ApiKey } from '../../platform/database/generated/client.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { KeyView, NewKey } from './keys.dto.js';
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
  @Endpoint({ right: 'admin', summary: 'List API keys', answer: Type.Object({ keys: Type.Array(KeyView) }) })
  async list(): Promise<{ keys: Static<typeof KeyView>[] }> {
    return { keys: (await this.keys.list()).map(viewOf) };
  }

  @Delete(':id')
  @Endpoint({ right: 'admin', summary: 'Revoke an API key', status: 204 })
  revoke(@Param('id') id: string): Promise<void> {
    return this.keys.revoke(id);
  }
}
