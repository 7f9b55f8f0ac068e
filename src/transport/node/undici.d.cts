import type * as undici from 'undici';

/** The parts of undici that a direct request needs. */
export function loadPool(): Pick<typeof undici, 'Agent' | 'Pool' | 'Client' | 'buildConnector'>;

/** All of undici. */
export function loadUndici(): typeof undici;
