import { defineConfig } from 'vite';

export default defineConfig({
  base: '/console/',
  // The service puts a fresh nonce in its place.
  html: { cspNonce: '__NONCE__' },
  build: {
    outDir: '../../../dist/apps/console',
    emptyOutDir: true,
    // The content security policy admits no data: URL.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1200,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/v1': process.env.OUTCRY_URL ?? 'http://127.0.0.1:3000' } },
});
