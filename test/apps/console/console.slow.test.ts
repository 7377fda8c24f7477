/// <reference types="vite/types/importMeta.d.ts" />
// One file, so that the tests beside it share a server and a browser, which cost more to start than most take to run.
// The flows come first, since they begin with an empty server.
await import('./flows.js');
for (const load of Object.values(import.meta.glob(['./*.ts', '!./*.test.ts']))) await load();
