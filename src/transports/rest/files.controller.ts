import { Controller, Post, Req } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { checkerFor, Closed } from '../../core/base/schema.js';
import { READ_OPTION_FIELDS, Repeatable } from '../../files/logs/options.js';
import { FileOutline, readOutline } from '../../files/logs/outline.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint } from '../../platform/http/endpoint.js';

const OutlineQuery = Closed({
  expect: Type.Optional(Repeatable('A heading that helps to find the header. Can be repeated.')),
  encoding: READ_OPTION_FIELDS.encoding,
  sheet: READ_OPTION_FIELDS.sheet,
});
const checkQuery = checkerFor(OutlineQuery);

@Controller('v1/files')
export class FilesController {
  @Post('outline')
  @Endpoint({
    right: 'read',
    checksMarkets: true,
    checksParties: ['bidders', 'publishers'],
    summary: "Read a file's headings and first rows, and store nothing",
    takesFile: true,
    answer: FileOutline,
  })
  @TakesCsv(OutlineQuery)
  outline(@Req() http: FastifyRequest): Promise<FileOutline> {
    const { expect = [], ...options } = checkQuery(http.query);
    return readOutline(csvBody(http), [expect].flat(), {
      ...options,
      takesOnlyCsv: !http.caller.has('admin'),
    });
  }
}
