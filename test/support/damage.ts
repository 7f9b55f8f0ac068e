import fc from 'fast-check';
import { ResponsesError } from 'responses-client';
import { expect } from 'vitest';
import { eventsOf } from '../../src/emit/events-of.ts';
import { eventShapes, unlistedEventShapes } from '../../src/protocol/schemas/events.ts';
import { arbitraryResponse, arbitrarySplit } from '../emit/arbitrary-response.ts';

/** Stands for a value too deep for `JSON.stringify`, until `jsonOf` writes it out. */
const DEEP = '(deep)';
const NESTED = '['.repeat(20_000) + ']'.repeat(20_000);
const TYPES = [...Object.keys(eventShapes), ...Object.keys(unlistedEventShapes), 'error', 'response.error'];

const junk = fc.oneof(
  fc.constantFrom(undefined, null, DEEP, -1, 0, 1, 0.5, 1e9, 2 ** 53, '', '__proto__', 'constructor', 'item_0'),
  fc.constantFrom([], [null], {}, { toString: null }, 'message', 'reasoning', 'function_call', 'refusal', 'failed'),
  fc.constantFrom(...TYPES),
  fc.jsonValue({ maxDepth: 2 }),
);
const addedKey = fc.constantFrom('__proto__', 'error', 'delta', 'content', 'item_id', 'output_text', 'output_index');

/** Every object and list inside `value`, itself included. */
export function containersOf(value) {
  return typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(containersOf)] : [];
}

function setField(events, at, choice, value, key?) {
  const containers = containersOf(events[at]);
  const target = containers[choice % 2 ? 0 : (choice >> 1) % containers.length];
  const keys = Object.keys(target);
  const field = { value: structuredClone(value), enumerable: true, writable: true, configurable: true };
  Object.defineProperty(target, key ?? keys[(choice >> 8) % keys.length] ?? 0, field);
}

const choice = fc.noBias(fc.nat());
const damage = fc.oneof(
  fc.constant((events, at) => events.length > 1 && events.splice(at, 1)),
  choice.map((to) => (events, at) => events.splice(to % events.length, 0, structuredClone(events[at]))),
  choice.map((to) => (events, at) => events.splice(to % events.length, 0, ...events.splice(at, 1))),
  fc.constantFrom('sequence_number', 'output_index', 'item_id', 'content_index').map((key) => (events) => {
    for (const event of events) delete event[key];
  }),
  fc.tuple(choice, junk).map((how) => (events, at) => setField(events, at, ...how)),
  fc.tuple(choice, junk, addedKey).map((how) => (events, at) => setField(events, at, ...how)),
);

/** The events of any response, with some lost, repeated, moved, stripped or given odd values. */
export const damagedEvents = fc
  .tuple(arbitraryResponse, arbitrarySplit, fc.array(fc.tuple(damage, choice), { maxLength: 8 }))
  .map(([response, split, damages]) => {
    const events = JSON.parse(JSON.stringify(eventsOf(response, { split })));
    for (const [apply, at] of damages) apply(events, at % events.length);
    return events;
  });

export const jsonOf = (value) => JSON.stringify(value).replaceAll(`"${DEEP}"`, NESTED);
export const bodyOf = (events) => events.map((event) => `data: ${jsonOf(event)}\n\n`).join('');

/** A refusal must be our own, and not a crash that was caught and wrapped. */
export function expectRefusal(error) {
  if (!(error instanceof ResponsesError)) throw error;
  if (error.cause instanceof TypeError || error.cause instanceof RangeError) throw error.cause;
  expect(error.message).not.toBe('');
  return error;
}
