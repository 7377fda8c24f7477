// Pinned to 1.5.0, which has no types: 1.6.0 crashes Node 20 on loading.
declare module 'fs-native-extensions' {
  export function tryLock(fileDescriptor: number): boolean;
}
