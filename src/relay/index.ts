export { type NodeResponse, relayTo } from './node.ts';
export type { RelayOptions, RelaySource } from './options.ts';
export { relay } from './web.ts';
