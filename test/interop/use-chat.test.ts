import { lastAssistantMessageIsCompleteWithToolCalls } from 'ai';
import fc from 'fast-check';
import { defineTool, ToolError, threadTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { askWeather, connect, deferred, outputs, weather } from '../agent/setup.ts';
import { frames, textEvents } from '../support/wire.ts';
import { chatApp, until } from './use-chat-app.ts';

const call = reply.functionCall;
const STEP = 'step-start';
const PICTURE = 'data:image/png;base64,iVBORw0KGgo=';
const refund = (execute = () => 'Refunded') => defineTool({ name: 'refund', needsApproval: true, execute });
const userTexts = (app) => app.input().flatMap(({ role, content }) => (role === 'user' ? [content] : []));

describe('what a page shows', () => {
  test('reasoning, calls, text, sources and a picture, the same after a reload', async () => {
    const cited = { type: 'url_citation', url: 'https://example.com/a', title: 'A', start_index: 0, end_index: 5 };
    const file = { type: 'file_citation', file_id: 'file_1', filename: 'a.pdf', index: 5 };
    const content = [{ type: 'output_text', text: 'Sunny today.', annotations: [cited, cited, file] }];
    const app = await chatApp(
      [
        [reply.reasoning('Look it up.'), 'One moment.', askWeather()],
        [
          { type: 'web_search_call', status: 'completed', action: { type: 'search', query: 'Paris' } },
          { type: 'message', role: 'assistant', content },
          { type: 'image_generation_call', status: 'completed', result: 'iVBORw0KGgo=' },
        ],
      ],
      { reasoning: { summary: 'auto' }, instructions: 'SECRET' },
    );
    const page = app.open();
    await page.sendMessage({ text: 'Weather?', files: [{ type: 'file', url: PICTURE, mediaType: 'image/png' }] });
    expect(page.shown()).toEqual([
      ...[STEP, 'reasoning', 'One moment.', 'weather output-available'],
      ...[STEP, 'web_search_call output-available', 'Sunny today.', 'image_generation_call output-available'],
      ...['file', 'source-url', 'source-document'],
    ]);
    expect(page.parts()[6].citations[0]).toMatchObject({ source: { url: cited.url }, startIndex: 0, endIndex: 5 });
    expect([page.status, ...page.reasons]).toEqual(['ready', 'stop']);
    expect(JSON.stringify(page.messages)).not.toMatch(/SECRET|Sunny in Paris/);
    expect(app.input(0)[0].content[0]).toMatchObject({ type: 'input_image', image_url: PICTURE });
    await page.matchesReload();
  });

  test('progress, then the result of a tool that `results` names, and only that a tool failed', async () => {
    const gate = deferred();
    const execute = (_, { progress }) => {
      progress({ done: 1 });
      return gate.promise;
    };
    const tools = [
      defineTool({ name: 'job', execute }),
      defineTool({ name: 'broken', execute: () => Promise.reject(new ToolError('SECRET')) }),
    ];
    const app = await chatApp([[call('job'), call('broken')], 'Done.'], { tools, results: ['job'] });
    const page = app.open();
    const sent = page.sendMessage({ text: 'Go' });
    await until(() => expect(page.parts()[1]).toMatchObject({ preliminary: true, output: { done: 1 } }));
    gate.resolve({ rows: 2 });
    await sent;
    expect(page.parts().slice(1, 3)).toMatchObject([{ output: { rows: 2 } }, { errorText: 'The tool failed.' }]);
    expect(JSON.stringify(page.messages)).not.toContain('SECRET');
    await page.matchesReload();
  });

  test('arguments with names that the page refuses to parse', async () => {
    const args = '{"__proto__":{"a":1},"constructor":{"prototype":1},"city":"Paris"}';
    const page = (await chatApp([call('weather', args), 'Sunny.'])).open();
    await page.sendMessage({ text: 'Go' });
    expect([page.status, page.parts()[1].input]).toEqual(['ready', { city: 'Paris' }]);
  });

  test('the finished text, where a server ends with another than it streamed', async () => {
    const events = textEvents(['Sunny.']).map((event) => (event.delta ? { ...event, delta: 'Rainy.' } : event));
    const stream = new Response(frames(events), { headers: { 'content-type': 'text/event-stream' } });
    const app = await chatApp([askWeather(), stream]);
    const page = app.open();
    await page.sendMessage({ text: 'Go' });
    expect(page.shown()).toEqual([STEP, 'weather output-available', STEP, 'Sunny.']);
    await page.matchesReload();
  });

  test('a message from steer() inside the reply, also across a decision', async () => {
    const steering = defineTool({ name: 'slow', execute: () => void app.turn.steer('In euros.') });
    const app = await chatApp([call('slow'), call('refund'), 'Done.'], { tools: [steering, refund()] });
    const page = app.open();
    await page.sendMessage({ text: 'Refund me' });
    await page.decide(true);
    expect(page.shown()).toEqual([
      ...[STEP, 'slow output-available', 'steering-message'],
      ...[STEP, 'refund output-available', STEP, 'Done.'],
    ]);
    await page.matchesReload();
  });
});

describe('endings', () => {
  test.each([
    ['a token limit', [reply.incomplete('Once upon')], {}, 'length'],
    ['a content filter', [reply.incomplete('Once upon', 'content_filter')], {}, 'content-filter'],
    ['maxSteps', [askWeather()], { maxSteps: 1 }, 'tool-calls'],
    ['prepareStep', [askWeather()], { prepareStep: ({ index }) => ({ stop: index === 1 }) }, 'interrupted'],
  ])('%s marks the message, and the page does not post again', async (_, script, options, reason) => {
    const app = await chatApp(script, options);
    const page = app.open({ sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls });
    await page.sendMessage({ text: 'Go' });
    expect([page.reasons, page.lastMessage.metadata]).toEqual([[reason], { incomplete: true }]);
    expect(app.posts()).toHaveLength(1);
    await page.matchesReload();
  });

  test('a failure in mid-answer is an error, and regenerate() recovers', async () => {
    const app = await chatApp([reply.fail('Let me look', { message: 'SECRET' }), 'Found it.']);
    const page = app.open();
    await page.sendMessage({ text: 'Go' });
    expect([page.status, page.error.message]).toEqual(['error', 'The model failed to finish its answer.']);
    expect([page.shown(), page.lastMessage.metadata]).toEqual([[STEP], { incomplete: true }]);
    await page.regenerate();
    expect([page.status, page.shown(), userTexts(app)]).toEqual(['ready', [STEP, 'Found it.'], ['Go']]);
    await page.matchesReload();
  });

  test('a message that the server rejected leaves no reply, and trying again keeps the earlier exchange', async () => {
    let answer = 'One.';
    const app = await chatApp(() => answer);
    const page = app.open();
    await page.sendMessage({ text: 'First' });
    answer = reply.httpError(400);
    await page.sendMessage({ text: 'Second' });
    expect([page.status, page.lastMessage.role, app.messages().length]).toEqual(['error', 'user', 2]);
    answer = 'Two.';
    await page.regenerate();
    expect(userTexts(app)).toEqual(['First', 'Second']);
    await page.matchesReload();
  });

  test('stop() hangs up on the model', async () => {
    const app = await chatApp([reply.stall('Once upon a time')]);
    const page = app.open();
    void page.sendMessage({ text: 'Go' });
    await until(() => expect(page.shown()[1]).toContain('Once'));
    await page.stop();
    await expect(app.turn.final()).rejects.toMatchObject({ kind: 'aborted' });
  });
});

describe('approvals', () => {
  test('one call is approved and two are rejected, each with its reason, and the same message grows', async () => {
    const app = await chatApp([['Asking.', call('refund'), call('refund'), call('refund')], 'Done.'], {
      tools: [refund()],
    });
    const page = app.open();
    await page.sendMessage({ text: 'Refund me' });
    expect(page.shown()).toEqual([STEP, 'Asking.', ...Array(3).fill('refund approval-requested')]);
    await page.matchesReload();
    await page.decide('Too much.', true, 'Too late.');
    expect(page.shown()).toEqual([
      ...[STEP, 'Asking.', 'refund output-denied', 'refund output-available', 'refund output-denied'],
      ...[STEP, 'Done.'],
    ]);
    expect(outputs(app.input())).toEqual([
      expect.stringMatching(/run\. Too much\.$/),
      'Refunded',
      expect.stringMatching(/run\. Too late\.$/),
    ]);
    expect(page.parts()[2].approval).toMatchObject({ approved: false, reason: 'Too much.' });
    expect(app.posts()).toHaveLength(2);
    await page.matchesReload();
  });

  test('a reloaded page decides, and a second tab is told that it is too late', async () => {
    let runs = 0;
    const app = await chatApp([call('refund'), 'Done.'], { tools: [refund(() => String(++runs))] });
    await app.open().sendMessage({ text: 'Refund me' });
    const [page, tab] = [app.open(), app.open()];
    await page.decide(true);
    await page.matchesReload();
    await tab.decide(true);
    expect([tab.status, runs, app.posts().length]).toEqual(['error', 1, 3]);
    expect(tab.error.message).toMatch(/Reload/);
  });

  test.each(['the same page', 'a reloaded page'])('%s approves twice inside a sub-agent', async (which) => {
    const { client } = connect([call('refund'), call('refund'), 'Both refunded.']);
    const clerk = threadTool({
      name: 'clerk',
      description: 'Refunds.',
      client,
      options: { tools: [refund()], model: 'm' },
    });
    const app = await chatApp([[call('clerk', { task: 'Refund' }), askWeather()], 'Done.'], {
      tools: [clerk, weather],
    });
    let page = app.open();
    await page.sendMessage({ text: 'Refund me' });
    expect(page.shown()).toEqual([
      STEP,
      'clerk approval-responded',
      'refund approval-requested',
      'weather output-available',
    ]);
    for (const posts of [1, 2]) {
      expect(app.posts()).toHaveLength(posts);
      await page.matchesReload();
      if (which === 'a reloaded page') page = app.open();
      await page.decide(true);
    }
    expect(page.shown().slice(-2)).toEqual([STEP, 'Done.']);
    await page.matchesReload();
  });

  test('a command that is held behind another does not keep the verdict from being sent', async () => {
    const ran = [];
    const shell = defineTool({
      type: 'shell',
      native: true,
      needsApproval: ({ commands }) => commands[0] === 'rm a',
      execute: ({ commands }) => [
        { stdout: String(ran.push(commands[0])), stderr: '', outcome: { type: 'exit', exit_code: 0 } },
      ],
    });
    const app = await chatApp([[reply.shellCall('rm a'), reply.shellCall('ls')], 'Done.'], { tools: [shell] });
    const page = app.open();
    await page.sendMessage({ text: 'Tidy up' });
    await page.matchesReload();
    await page.decide(true);
    expect(ran).toEqual(['rm a', 'ls']);
    await page.matchesReload();
  });

  test('a new message displaces a waiting call, which stays out of the new reply', async () => {
    const app = await chatApp([call('refund'), 'As you wish.'], { tools: [refund()] });
    const page = app.open();
    await page.sendMessage({ text: 'Refund me' });
    await page.sendMessage({ text: 'No, wait' });
    expect([page.status, page.shown()]).toEqual(['ready', [STEP, 'As you wish.']]);
    expect(app.messages()[1].parts[1].state).toBe('output-denied');
  });

  test('a decision that prepareStep stops is not posted for ever', async () => {
    const prepareStep = ({ thread }) => ({ stop: thread.pending.length > 0 });
    const app = await chatApp([call('refund')], { tools: [refund()], prepareStep });
    const page = app.open();
    await page.sendMessage({ text: 'Refund me' });
    await page.decide(true);
    expect([page.reasons, page.status]).toEqual([['tool-calls', 'interrupted'], 'ready']);
  });
});

test('an edit and a regeneration rewind to their own message, before and after a reload', async () => {
  const app = await chatApp(['One.', 'Two.', 'Two again.', 'Three.', 'One again.']);
  const page = app.open();
  await page.sendMessage({ text: 'First' });
  await page.sendMessage({ text: 'Second' });
  await page.sendMessage({ text: 'Second, edited', messageId: page.messages[2].id });
  await page.sendMessage({ text: 'Third' });
  expect(userTexts(app)).toEqual(['First', 'Second, edited', 'Third']);
  await page.matchesReload();
  const reloaded = app.open();
  await reloaded.regenerate({ messageId: reloaded.messages[1].id });
  expect([userTexts(app), reloaded.shown()]).toEqual([['First'], [STEP, 'One again.']]);
  await reloaded.matchesReload();
});

test('LiveTurns tells the page why a message was refused', async () => {
  const page = (await chatApp([], { live: true, turnOptions: { maxTextLength: 3 } })).open();
  await page.sendMessage({ text: 'Four' });
  expect(page.error).toMatchObject({ statusCode: 400, message: expect.stringContaining('too large') });
});

describe('resuming', () => {
  test('a reload in the middle of a turn gets it once, and later gets nothing', async () => {
    const gate = deferred();
    const app = await chatApp([['Looking.', askWeather()], () => gate.promise], { live: true });
    const first = app.open();
    void first.sendMessage({ text: 'Go' });
    await until(() => expect(app.server.requests).toHaveLength(2));
    await first.stop();
    const page = app.open();
    const resumed = page.resumeStream();
    await until(() => expect(page.status).toBe('streaming'));
    gate.resolve('Sunny.');
    await resumed;
    expect(page.shown()).toEqual([STEP, 'Looking.', 'weather output-available', STEP, 'Sunny.']);
    await page.resumeStream();
    await page.matchesReload();
  });

  test('a reload in the middle of a decision keeps the steps before it', async () => {
    const gate = deferred();
    const tools = [weather, refund(() => gate.promise)];
    const app = await chatApp([askWeather(), [call('refund'), call('refund')], 'Done.'], { live: true, tools });
    const first = app.open();
    await first.sendMessage({ text: 'Go' });
    const decided = first.decide(true, 'No.');
    await until(() => expect(first.shown()).toContain('refund input-available'));
    const page = app.open();
    const resumed = page.resumeStream();
    await until(() => expect(page.shown()).toContain('refund input-available'));
    gate.resolve('Refunded');
    await Promise.all([resumed, decided]);
    expect(page.shown()).toEqual([
      ...[STEP, 'weather output-available'],
      ...[STEP, 'refund output-available', 'refund output-denied', STEP, 'Done.'],
    ]);
    await page.matchesReload();
    await first.matchesReload();
  });

  test('a broken connection is an error, and the same page then resumes with no repeat', async () => {
    const gate = deferred();
    const app = await chatApp([['Looking.', askWeather()], () => gate.promise], { live: true });
    const page = app.open();
    const sent = page.sendMessage({ text: 'Go' });
    await until(() => expect(page.shown()).toContain('weather output-available'));
    app.web.server.closeAllConnections();
    await sent;
    expect(page.status).toBe('error');
    const resumed = page.resumeStream();
    await until(() => expect(page.status).toBe('streaming'));
    gate.resolve('Sunny.');
    await resumed;
    await page.matchesReload();
  });

  test('a turn that is stopped from elsewhere is an error', async () => {
    const app = await chatApp([reply.stall('Once upon a time')], { live: true });
    const page = app.open();
    const sent = page.sendMessage({ text: 'Go' });
    await until(() => expect(page.shown()[1]).toContain('Once'));
    await Promise.all([app.stop(), sent]);
    expect(page.error.message).toBe('The answer was stopped.');
    await page.matchesReload();
  });
});

test('in random chats, the page always equals a reloaded one', async () => {
  const tools = [weather, refund(), defineTool({ name: 'broken', execute: () => Promise.reject(new Error('No.')) })];
  const annotations = [{ type: 'url_citation', url: 'https://example.com/a', start_index: 0, end_index: 3 }];
  const item = fc.constantFrom(
    'Some words.',
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Cited.', annotations }] },
    { type: 'web_search_call', status: 'completed', action: { type: 'search', query: 'Paris' } },
    { type: 'image_generation_call', status: 'completed', result: 'iVBORw0KGgo=' },
    ...[askWeather(), call('refund'), call('broken'), call('unknown')],
  );
  const response = fc
    .tuple(fc.boolean(), fc.array(item, { minLength: 1, maxLength: 4 }))
    .map(([reasons, items]) => (reasons ? [reply.reasoning('Hm.'), ...items] : items));
  const responses = fc.array(response, { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(responses, fc.infiniteStream(fc.boolean()), async (script, coins) => {
    const app = await chatApp(() => script[app.server.requests.length - 1] ?? 'The end.', {
      tools,
      reasoning: { summary: 'auto' },
      results: ['weather'],
    });
    let page = app.open();
    while (app.server.requests.length < script.length) {
      const waiting = app.load().pending;
      if (waiting.length === 0) await page.sendMessage({ text: 'Go on' });
      else await page.decide(...waiting.map(() => coins.next().value || 'No.'));
      expect(page.error).toBeUndefined();
      await page.matchesReload();
      if (coins.next().value) page = app.open();
    }
  });
  await fc.assert(property, { numRuns: 60 });
});
