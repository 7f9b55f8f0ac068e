import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { renderCard } from 'responses-client/cards';
import { expect, test, vi } from 'vitest';
import { callView, resultView } from '../../src/cards/present.ts';
import { callViews, resultViews } from '../support/card-views.ts';

const content = [{ type: 'text', text: 'done' }];
const result = { content, isError: false, meta: { lines: [1, 2] } };
const genericCall = { card: 'generic', title: 'read', rawInput: { path: 'a' } };
const genericResult = { card: 'generic', content };

const callWith = (present, overrides) => ({
  name: 'read',
  arguments: '{"path":"a"}',
  presenters: { presentCall: present, presentResult: present },
  decode: (text) => ({ value: JSON.parse(text) }),
  ...overrides,
});

test.each(Object.entries(callViews()))('a %s call view is delivered as it is', (_, view) => {
  expect(callView(callWith(() => view))).toStrictEqual(view);
});

test.each(Object.entries(resultViews()))('a %s result view is delivered as it is', (_, view) => {
  expect(
    resultView(
      callWith(() => view),
      result,
    ),
  ).toStrictEqual(view);
});

test('presenters get the decoded arguments and the result, and nothing else', () => {
  const present = vi.fn();
  callView(callWith(present));
  resultView(callWith(present), result);
  expect(present.mock.calls).toEqual([[{ path: 'a' }], [{ path: 'a' }, result]]);
});

const cyclic = { card: 'generic', title: 't' };
cyclic.rawInput = cyclic;

test.each([
  ['is missing', undefined],
  ['returns undefined', () => undefined],
  ['returns text', () => 'Read a'],
  ['throws', () => JSON.parse('{')],
  ['is async', async () => ({ card: 'generic', title: 'late' })],
  ['names an unknown card', () => ({ card: 'chart', title: 't' })],
  ['leaves out a required field', () => ({ card: 'diff', title: 't' })],
  ['gets a nested field wrong', () => ({ card: 'diff', title: 't', diffs: [{ path: 'a', newText: 'b' }] })],
  ['gives null for an optional field', () => ({ card: 'generic', title: 't', content: null })],
  ['returns a cycle', () => cyclic],
  ['returns what JSON cannot hold', () => ({ card: 'generic', title: 't', rawInput: 1n })],
])('a presenter that %s gives the generic card', (_, present) => {
  expect(callView(callWith(present))).toStrictEqual(genericCall);
  expect(resultView(callWith(present), result)).toStrictEqual(genericResult);
});

test('a presenter that rejects leaves no unhandled rejection', async () => {
  const unhandled = vi.fn();
  process.once('unhandledRejection', unhandled);
  expect(callView(callWith(() => Promise.reject(new Error('late'))))).toStrictEqual(genericCall);
  await nextTurn();
  process.off('unhandledRejection', unhandled);
  expect(unhandled).not.toHaveBeenCalled();
});

test.each([
  ['the tool is unknown', { presenters: undefined, decode: undefined }],
  ['the schema rejects the arguments', { decode: () => ({ issues: [] }) }],
  ['validation is still pending', { decode: () => undefined }],
  ['decoding throws', { decode: () => JSON.parse('{') }],
])('no presenter runs when %s', (_, overrides) => {
  const present = vi.fn();
  expect(callView(callWith(present, overrides))).toStrictEqual(genericCall);
  expect(resultView(callWith(present, overrides), result)).toStrictEqual(genericResult);
  expect(present).not.toHaveBeenCalled();
});

test('a result whose call is lost gets the generic card', () => {
  expect(resultView(undefined, result)).toStrictEqual(genericResult);
});

test.each([
  ['broken', '{"path":'],
  ['too deep to serialise', `${'['.repeat(50_000)}${']'.repeat(50_000)}`],
])('arguments that are %s are shown as text', (_, text) => {
  expect(callView({ name: 'read', arguments: text })).toStrictEqual({ ...genericCall, rawInput: text });
});

test('a terminal result cannot both exit and be killed', () => {
  const present = () => ({ card: 'terminal', exitCode: 1, signal: 'SIGTERM' });
  expect(resultView(callWith(present), result)).toStrictEqual(genericResult);
});

test('keys set to undefined are left out', () => {
  const view = callView(callWith(() => ({ card: 'terminal', title: 'ls', cwd: undefined })));
  expect(view).toStrictEqual({ card: 'terminal', title: 'ls' });
});

test('neither a presenter nor a UI can change the stored result', () => {
  const stored = structuredClone(result);
  const view = resultView(
    callWith((_, given) => void given.meta.lines.pop()),
    stored,
  );
  view.content[0].text = 'changed';
  expect(stored).toEqual(result);
});

test('whatever a presenter puts in a field, the view can be drawn', () => {
  const damaged = (views) =>
    fc
      .tuple(fc.constantFrom(...Object.values(views)), fc.nat(), fc.anything())
      .map(([view, at, value]) => ({ ...view, [Object.keys(view)[at % Object.keys(view).length]]: value }));
  fc.assert(
    fc.property(damaged(callViews()), damaged(resultViews()), (forCall, forResult) => {
      const call = callView(callWith(() => forCall));
      expect(renderCard({ call })).toMatch(/^┌/);
      expect(
        renderCard({
          call,
          result: resultView(
            callWith(() => forResult),
            result,
          ),
        }),
      ).toMatch(/^┌/);
    }),
    { numRuns: 500 },
  );
});
