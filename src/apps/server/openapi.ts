import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import { ProblemDocument } from '../../platform/http/endpoint.js';
import { VERSION } from '../../platform/runtime/version.js';
import { CommonSettings } from '../../service/markets/settings.js';

export function describeApi(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Outcry')
    .setDescription('Auctions with learned reserves and rankings.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'token' })
    .build();
  const document = SwaggerModule.createDocument(app, base, {
    operationIdFactory: (controller, method) => `${controller.replace(/Controller$/, '')}_${method}`,
  });
  Object.assign(
    document.components!.schemas!,
    JSON.parse(JSON.stringify({ Problem: ProblemDocument, CommonSettings: Type.Partial(CommonSettings) })),
  );
  return document;
}

export function serveApiDocs(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: 'Outcry API',
    raw: ['json'],
    swaggerOptions: { validatorUrl: null },
  });
}
