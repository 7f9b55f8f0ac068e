import { setTimeout as sleep } from 'node:timers/promises';
import { createOpenAI } from '@ai-sdk/openai';
import { ChatOpenAI } from '@langchain/openai';
import { Agent, OpenAIResponsesModel, Runner, setTracingDisabled } from '@openai/agents';
import { streamText } from 'ai';
import OpenAI from 'openai';
import { createBridge } from 'responses-client/bridge';
import { expect, test } from 'vitest';
import { chatFrames, chunk, DONE, eventsIn, says, stops } from '../bridge/chat.ts';
import { loopback } from '../support/loopback.ts';

setTracingDisabled(true);

/** Each client streams an answer, and gives its text. */
const CLIENTS = {
  async openai(options) {
    return (await new OpenAI(options).responses.stream({ model: 'm', input: 'Hi' }).finalResponse()).output_text;
  },
  async ai(options) {
    const errors = [];
    const model = createOpenAI(options).responses('m');
    const text = await streamText({ model, prompt: 'Hi', onError: ({ error }) => errors.push(error) }).text;
    expect(errors).toEqual([]);
    return text;
  },
  async '@openai/agents'(options) {
    const agent = new Agent({ name: 'A', model: new OpenAIResponsesModel(new OpenAI(options), 'm') });
    const run = await new Runner({ tracingDisabled: true }).run(agent, 'Hi', { stream: true });
    await run.completed;
    return run.finalOutput;
  },
  async LangChain({ apiKey, ...configuration }) {
    let text = '';
    const model = new ChatOpenAI({ model: 'm', apiKey, useResponsesApi: true, configuration });
    for await (const piece of await model.stream('Hi')) text += piece.text;
    return text;
  },
};

test.each(Object.keys(CLIENTS))("%s takes the bridge's keep-alives in the middle of a stream", async (name) => {
  const { baseURL } = await loopback(async (response) => {
    for (const piece of [chunk({ reasoning_content: 'Hm' }), says('Hel')]) {
      response.write(chatFrames(piece));
      for (let beat = 0; beat < 5; beat++) await sleep(400, response.write(': busy\n\n'));
    }
    response.end(chatFrames(says('lo'), stops(), DONE));
  });
  const bridge = createBridge({ baseURL });
  let sent;
  async function fetch(url, init) {
    const reply = await bridge(url, init);
    sent = reply.clone().text();
    return reply;
  }
  expect(await CLIENTS[name]({ baseURL, apiKey: 'none', fetch })).toBe('Hello');
  const progress = eventsIn(await sent).filter(({ type }) => type === 'response.in_progress');
  expect(new Set(progress.map(({ response }) => response.output.length))).toEqual(new Set([0, 1, 2]));
});
