/** @module responses-client/bridge */

export { type Bridge, createBridge } from './create-bridge.ts';
export type { BridgeOptions } from './options.ts';
