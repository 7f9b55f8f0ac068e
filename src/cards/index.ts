export { type HostedCard, hostedCard, hostedCards } from './hosted.ts';
export type * from './types.ts';
