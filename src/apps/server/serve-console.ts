import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';

const BUILT = new URL('../console/', import.meta.url);
/** Where the build leaves room for a nonce. */
const NONCE_MARK = '__NONCE__';

/** The component and chart libraries write style elements, which the nonce admits. Scripts get no such way in. */
function policyWith(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "connect-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/** Serves the console's files. Every other path under /console/ is one of its pages. */
export function serveConsole(fastify: FastifyInstance): void {
  void fastify.register(fastifyStatic, {
    root: fileURLToPath(new URL('assets/', BUILT)),
    prefix: '/console/assets/',
    decorateReply: false,
    suppressWarning: true,
    immutable: true,
    maxAge: '1y',
  });
  for (const path of ['/', '/console']) fastify.get(path, (_, reply) => reply.redirect('/console/'));
  fastify.get('/console/*', async (_, reply) => {
    const nonce = randomBytes(16).toString('hex');
    const page = await readFile(new URL('index.html', BUILT), 'utf8');
    reply.type('text/html; charset=utf-8').headers({
      'content-security-policy': policyWith(nonce),
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    });
    return page.replaceAll(NONCE_MARK, nonce);
  });
}
