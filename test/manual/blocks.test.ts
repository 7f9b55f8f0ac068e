import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { socketFront } from '../../examples/support/socket-front.ts';
import { codeOf, docs, needsInterop, notYetRewritten } from '../support/manual.ts';
import { confineToOwnServers, runBlocks } from '../support/run-block.ts';

const weatherCall = (more) => reply.functionCall('get_weather', { city: 'Oslo', ...more });
const echoResult = ({ history }) => history.at(-1).output;
const echoFirstMessage = ({ history }) => JSON.stringify(history[0].content);

/**
 * What the `ts` blocks of a page print, all together. `replies` are the first ones of the server in OPENAI_BASE_URL, which
 * says "Hello." from then on. A page that is not listed has only to run to its end.
 */
const PAGES = {
  'background.md': { prints: /^queued\nHello\.\n$/ },
  'cards.md': {
    replies: [reply.functionCall('write', { path: 'greet.txt', text: 'Hello' })],
    prints: /Write greet\.txt.*-Helo.*\+Hello/s,
  },
  'client.md': { prints: /^Hello\.\n\d+ tokens\n/ },
  'context-window.md': { prints: /true\n$/ },
  'controlling-a-turn.md': {
    replies: [reply.functionCall('my_orders'), echoResult],
    prints: /^Step 0\nStep 1\nThe parcel of u_17/,
  },
  'cost.md': { prints: /^\$0\.\d+\n/ },
  'endpoints.md': { prints: /^Hello\.\nmessage\ntrue\n$/ },
  'errors.md': { prints: /^truncated\nText so far: Once\s*\n$/ },
  'fallback.md': { prints: /fell_back\nHello from the spare\.\n$/ },
  'files.md': { prints: /^Hello\.\n$/ },
  'from-ai-sdk.md': { replies: [weatherCall(), echoResult], prints: /^It is raining in Oslo\.\ncompleted\n$/ },
  'from-openai.md': { prints: /^Hello\.\ncompleted\n$/ },
  'history.md': { replies: [echoFirstMessage], prints: /My name is Ada.*\nThe history has 4 items/ },
  'middleware.md': {
    prints:
      /^scripted completed: \d+ tokens\nHello\.\nParis\.\n1 request\nclock gave 12:00\nthread [\w-]+: completed\n$/,
  },
  'pacing.md': { prints: /^(\w+: Hello\.\n){3}60 answered\n$/ },
  'saved-threads.md': { replies: ['Hello.', echoFirstMessage], prints: /My name is Ada/ },
  'servers.md': { prints: /^Hello\.\n$/ },
  'streaming.md': { prints: /^Hello\.\ncompleted \d+\nHello\.\nFinished a message\n$/ },
  'structured-output.md': {
    replies: ['{"city":"Paris","population":null}', '{"dish":"Toast","steps":["Slice it.","Toast it."]}'],
    prints: /^Paris\n.*Toast 2\n\[ 'Slice it.', 'Toast it.' \]\n{ city: 'Os' }\n{ city: 'Oslo' }\n$/s,
  },
  'sub-agents.md': { prints: /^You have 30 days/ },
  'threads.md': {
    replies: [reply.functionCall('clock'), 'Noon.', 'Nine.', reply.functionCall('book_taxi'), echoResult],
    prints: /^Noon\.\ncompleted\nNine\.\nApproving book_taxi .*\nBooked for 07:30\.\n$/,
  },
  'tools.md': {
    replies: [weatherCall({ days: null }), echoResult, weatherCall(), echoResult],
    prints: /^Looking up Oslo for 1 day.*"rain".*\nIt is raining in Oslo\.\n$/s,
  },
  'tracing.md': { prints: /^chat scripted \d+\n$/ },
  'transcript.md': { prints: /^Where is my order\?\nfind_order: done\nIt ships today\.\n$/ },
  'troubleshooting.md': { prints: /^Attempt 1: POST http:.*\/v1\/responses\nReply: 200 req_1\nHello\.\n$/ },
  'webhooks.md': { prints: /^400\n$/ },
  'websocket.md': { overSocket: true, prints: /^Hello\.Hello\.\n$/ },
};

const runnable = docs.filter(
  // The tutorial's blocks are the files of one program, which has a test of its own.
  (name) => name !== 'tutorial.md' && !notYetRewritten(`docs/${name}`) && codeOf(`docs/${name}`).length > 0,
);

test('every page that is listed here is run', () => {
  expect(runnable).toEqual(expect.arrayContaining(Object.keys(PAGES)));
});

test.for(runnable)('the code in %s runs as it is', async (name) => {
  const { replies = [], prints, overSocket } = PAGES[name] ?? {};
  const strays = confineToOwnServers();
  const server = await scriptedServer(() => 'Hello.').listen();
  server.enqueue(...replies);
  vi.stubEnv('OPENAI_BASE_URL', (overSocket ? await socketFront(server) : server).baseURL);
  vi.stubEnv('OPENAI_MODEL', 'scripted');

  const printed = await runBlocks(codeOf(`docs/${name}`).filter((code) => !needsInterop(code)));
  expect(strays).toEqual([]);
  if (prints) expect(printed).toMatch(prints);
  // A block that named a model of its own would fail on the reader's server.
  expect(server.requests.filter(({ body }) => body?.model && body.model !== 'scripted')).toEqual([]);
});

test('a block cannot reach a server that its test did not open', async () => {
  const earlier = await scriptedServer(['Hello.']).listen();
  onTestFinished(() => earlier.close());
  const strays = confineToOwnServers();
  await expect(runBlocks([`await fetch('${earlier.baseURL}/responses');`])).rejects.toThrow();
  expect([strays, earlier.requests]).toEqual([[new URL(earlier.baseURL).host], []]);
});
