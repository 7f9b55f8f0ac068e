export { escapeControls } from './escape-controls.ts';
export { type HostedCard, hostedCard, hostedCards } from './hosted.ts';
export { type RenderOptions, renderCard } from './render.ts';
export type * from './types.ts';
