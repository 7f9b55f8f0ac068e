import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { socketFront } from '../../examples/support/socket-front.ts';
import { codeOf, needsInterop, pages } from '../support/manual.ts';
import { confineToOwnServers, runBlocks } from '../support/run-block.ts';

const weatherCall = (more) => reply.functionCall('get_weather', { city: 'Oslo', ...more });
const echoResult = ({ history }) => history.at(-1).output;
const echoFirstMessage = ({ history }) => JSON.stringify(history[0].content);
const asChatServer = ({ path }) =>
  path.endsWith('/chat/completions')
    ? Response.json({ choices: [{ message: { content: 'Hello from Chat.' }, finish_reason: 'stop' }] })
    : new Response(null, { status: 404 });

/**
 * `prints` is what the `ts` blocks of a page print, all together. The scripted server in OPENAI_BASE_URL takes `options`,
 * gives `replies` first, and says "Hello." from then on. A page that is not listed has only to run to its end.
 */
const PAGES = {
  'README.md': { prints: /^Hello\.\nHello\..*total_tokens.*Hello\.\n$/s },
  'docs/background.md': { prints: /^queued\nHello\.\n$/ },
  'docs/bridge-conversion.md': { prints: /"role":"system","content":"Be brief\."/ },
  'docs/bridge.md': { options: { intercept: asChatServer }, prints: /^Hello from Chat\.\n$/ },
  'docs/browser.md': { prints: /^Hello\.\n$/ },
  'docs/built-in-tools.md': { prints: /^Edit menu.txt\ntea\nscones\n\nbilling count 7\n.*'tool_search', 'tide_times'/ },
  'docs/cards.md': {
    replies: [reply.functionCall('write', { path: 'greet.txt', text: 'Hello' })],
    prints: /Write greet\.txt.*-Helo.*\+Hello/s,
  },
  'docs/client.md': { prints: /^Hello\.\n\d+ tokens\n/ },
  'docs/context-window.md': { prints: /true\n$/ },
  'docs/controlling-a-turn.md': {
    replies: [reply.functionCall('my_orders'), echoResult],
    prints: /^Step 0\nStep 1\nThe parcel of u_17/,
  },
  'docs/cost.md': { prints: /^\$0\.\d+\n/ },
  'docs/endpoints.md': { prints: /^Hello\.\nmessage\ntrue\n$/ },
  'docs/errors.md': { prints: /^truncated\nText so far: Once\s*\n$/ },
  'docs/fallback.md': { prints: /fell_back\nHello from the spare\.\n$/ },
  'docs/files.md': { prints: /^Hello\.\n$/ },
  'docs/from-ai-sdk.md': { replies: [weatherCall(), echoResult], prints: /^It is raining in Oslo\.\ncompleted\n$/ },
  'docs/from-openai.md': { prints: /^Hello\.\ncompleted\n$/ },
  'docs/history.md': { replies: [echoFirstMessage], prints: /My name is Ada.*\nThe history has 4 items/ },
  'docs/live-turns.md': { prints: /^Your parcel comes on Friday\.$/ },
  'docs/middleware.md': {
    prints:
      /^scripted completed: \d+ tokens\nHello\.\nParis\.\n1 request\nclock gave 12:00\nthread [\w-]+: completed\n$/,
  },
  'docs/pacing.md': { prints: /^(\w+: Hello\.\n){3}60 answered\n$/ },
  'docs/performance.md': { prints: /^Hello\.\n$/ },
  'docs/saved-threads.md': { replies: ['Hello.', echoFirstMessage], prints: /My name is Ada/ },
  'docs/servers.md': { prints: /^Hello\.\n$/ },
  'docs/streaming.md': { prints: /^Hello\.\ncompleted \d+\nHello\.\nFinished a message\n$/ },
  'docs/structured-output.md': {
    replies: ['{"city":"Paris","population":null}', '{"dish":"Toast","steps":["Slice it.","Toast it."]}'],
    prints: /^Paris\n.*Toast 2\n\[ 'Slice it.', 'Toast it.' \]\n{ city: 'Os' }\n{ city: 'Oslo' }\n$/s,
  },
  'docs/sub-agents.md': { prints: /^You have 30 days/ },
  'docs/testing.md': { prints: /^Hello\nHello\.\n$/ },
  'docs/threads.md': {
    replies: [reply.functionCall('clock'), 'Noon.', 'Nine.', reply.functionCall('book_taxi'), echoResult],
    prints: /^Noon\.\ncompleted\nNine\.\nApproving book_taxi .*\nBooked for 07:30\.\n$/,
  },
  'docs/tools.md': {
    replies: [weatherCall({ days: null }), echoResult, weatherCall(), echoResult],
    prints: /^Looking up Oslo for 1 day.*"rain".*\nIt is raining in Oslo\.\n$/s,
  },
  'docs/tracing.md': { prints: /^chat scripted \d+\n$/ },
  'docs/transcript.md': { prints: /^Where is my order\?\nfind_order: done\nIt ships today\.\n$/ },
  'docs/troubleshooting.md': { prints: /^Attempt 1: POST http:.*\/v1\/responses\nReply: 200 req_1\nHello\.\n$/ },
  'docs/turn-in-a-page.md': { prints: /^Hello\.\ncompleted\n$/ },
  'docs/use-chat.md': { prints: /"delta":"Hello\.".*id: 'm1:reply'/s },
  'docs/webhooks.md': { prints: /^400\n$/ },
  'docs/websocket.md': { overSocket: true, prints: /^Hello\.Hello\.\n$/ },
};

const runnable = pages.filter(
  // The tutorial's blocks are the files of one program, which has a test of its own.
  (page) => page !== 'docs/tutorial.md' && codeOf(page).length > 0,
);

test('every page that is listed here is run', () => {
  expect(runnable).toEqual(expect.arrayContaining(Object.keys(PAGES)));
});

test.for(runnable)('the code in %s runs as it is', async (page) => {
  const { replies = [], options, prints, overSocket } = PAGES[page] ?? {};
  const strays = confineToOwnServers();
  const server = await scriptedServer(() => 'Hello.', options).listen();
  server.enqueue(...replies);
  vi.stubEnv('OPENAI_BASE_URL', (overSocket ? await socketFront(server) : server).baseURL);
  vi.stubEnv('OPENAI_MODEL', 'scripted');

  const printed = await runBlocks(codeOf(page).filter((code) => !needsInterop(code)));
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
