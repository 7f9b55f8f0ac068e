export type { NodeResponse } from '../serve/write-response.ts';
export { relayTo } from './node.ts';
export type { RelayOptions, RelaySource } from './options.ts';
export { relay } from './web.ts';
