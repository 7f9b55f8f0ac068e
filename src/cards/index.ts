/** @module responses-client/cards */

export { escapeControls } from './escape-controls.ts';
export { type HostedCard, hostedCards } from './hosted.ts';
export { type RenderOptions, renderCard } from './render.ts';
export type * from './types.ts';
