import { applyDecorators, createParamDecorator, type ExecutionContext, HttpCode } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOperation, ApiResponse, type SchemaObject } from '@nestjs/swagger';
import { type TSchema, Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { PROBLEM_STATUS } from '../../core/base/problem.js';
import { OneOf } from '../../core/base/schema.js';
import type { Access } from '../auth/caller.js';
import type { JsonSize } from './json-sizes.js';

export const ProblemDocument = Type.Object({
  title: Type.String(),
  status: Type.Integer(),
  code: OneOf(Object.keys(PROBLEM_STATUS)),
  detail: Type.String(),
});

interface EndpointOptions extends Access {
  summary: string;
  status?: number;
  /** For a body that is not a class-validator class. It only describes: the route does the checking. */
  body?: TSchema;
  answer?: TSchema;
  /** Any body not typed as JSON arrives as the unread stream. */
  takesFile?: boolean;
  /** Of a JSON body, where it is not the usual one. */
  size?: JsonSize;
}

/** Says who may call a route, and describes it for the OpenAPI file. */
export function Endpoint({
  summary,
  status = 200,
  body,
  answer,
  takesFile,
  size,
  ...access
}: EndpointOptions): MethodDecorator {
  const plain = (schema: TSchema): SchemaObject => JSON.parse(JSON.stringify(schema));
  const isPublic = access.right === 'public';
  const parties = access.checksParties
    ? ` Open to a key that lists ${access.checksParties.join(' or ')}.`
    : '';
  const rights = [access.right, ...(access.otherRights ?? [])].join('` or `');
  return applyDecorators(
    RouteConfig({ access, takesFile, size }),
    HttpCode(status),
    ApiOperation({
      summary,
      description: isPublic ? 'Needs no token.' : `Needs the \`${rights}\` right.${parties}`,
      security: isPublic ? [] : [{ bearer: [] }],
    }),
    ApiResponse({ status, description: 'Success', ...(answer && { schema: plain(answer) }) }),
    ApiResponse({
      status: 'default',
      description: 'A refusal',
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    }),
    ...(body ? [ApiBody({ schema: plain(body) })] : []),
  );
}

/** The `Caller` that the request's token stands for. */
export const WhoCalls = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<FastifyRequest>().caller,
);
