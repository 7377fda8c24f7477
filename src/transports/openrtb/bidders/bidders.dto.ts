import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { ArrayMaxSize, IsBoolean, ValidateBy } from 'class-validator';
import { LIMITS } from '../../../core/base/limits.js';
import { Closed, Nullable } from '../../../core/base/schema.js';

function httpUrlOf(text: unknown): URL | undefined {
  const url = typeof text === 'string' && text.length <= LIMITS.noticeUrlLengthMax ? URL.parse(text) : null;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

function isOrigin(text: unknown): boolean {
  const url = httpUrlOf(text);
  return url !== undefined && url.href === `${url.origin}/` && !url.host.includes('*');
}

export class BidderSettings {
  @ApiProperty({
    description: "The bidder's OpenRTB endpoint. A user and password in it are sent as Basic authentication.",
  })
  @ValidateBy(
    { name: 'isHttpUrl', validator: { validate: (url) => httpUrlOf(url) !== undefined } },
    { message: 'url must be an http or https URL' },
  )
  url!: string;

  @ApiPropertyOptional({ type: [String], description: 'Where notices may go, beside the origin of `url`.' })
  @ArrayMaxSize(LIMITS.noticeOriginsMax)
  @ValidateBy(
    { name: 'isOrigin', validator: { validate: isOrigin } },
    {
      each: true,
      message: 'each of noticeOrigins must be an origin such as https://notices.example.com, with no path',
    },
  )
  noticeOrigins: string[] = [];

  @ApiPropertyOptional({ description: 'Whether bid requests are sent compressed.' })
  @IsBoolean()
  gzip: boolean = false;
}

const counts = (description: string): ReturnType<typeof Type.Unsafe<Record<string, number>>> =>
  Type.Unsafe<Record<string, number>>({
    type: 'object',
    additionalProperties: { type: 'integer' },
    description,
  });

export const BidderView = Type.Object({
  name: Type.String(),
  url: Type.String(),
  noticeOrigins: Type.Array(Type.String()),
  gzip: Type.Boolean(),
  health: Type.Object(
    {
      rested: Type.Boolean(),
      requests: counts('By outcome.'),
      bids: counts('By OpenRTB loss code. 0 is a win.'),
      notices: counts('By kind and outcome.'),
      meanLatencyMs: Nullable(Type.Number()),
    },
    { description: 'What the replica that answers has seen since it started.' },
  ),
});
export type BidderView = Static<typeof BidderView>;

const CURRENCY_CODE = '^[A-Z]{3}$';

export const RateTable = Closed({
  base: Type.String({ pattern: CURRENCY_CODE }),
  rates: Type.Unsafe<Record<string, number>>({
    type: 'object',
    propertyNames: { pattern: CURRENCY_CODE },
    additionalProperties: { type: 'number', minimum: 1e-9, maximum: 1e9 },
    description: 'How much of each currency one unit of the base buys.',
  }),
});
export type RateTable = Static<typeof RateTable>;
