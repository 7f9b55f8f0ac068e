// A tool round trip through DeepSeek Harness's LLM service:
//   npm ci --prefix examples/deepseek-harness && npx tsx examples/deepseek-harness/main.ts
import { Context } from '@deepseek-ai/cordis';
import {
  BlockAssembler,
  createToolResultMessage,
  createUserMessage,
  LlmRuntime,
  type Message,
} from '@deepseek-ai/dsh-llm';
import { escapeControls } from 'responses-client/cards';
import { reply } from 'responses-client/testing';
import { connect } from '../support/connect.ts';
import { ResponsesAdapter } from './adapter.ts';

const { client, model, close } = await connect([
  [reply.reasoning('I need the forecast.'), reply.functionCall('get_weather', { city: 'Hangzhou' })],
  'It is 21 °C and clear in Hangzhou.',
]);

const ctx = new Context();
await ctx.plugin(LlmRuntime);
const provider = 'responses';
ctx.llm.registerAdapter([provider], new ResponsesAdapter(client, { contextWindow: 128_000 }));

const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const tools = [{ name: 'get_weather', description: 'The current weather in a city', parameters }];
const messages: Message[] = [
  createUserMessage({
    content: [{ type: 'text', text: 'What is the weather in Hangzhou?' }],
    source: { kind: 'user' },
  }),
];
const print = (text: string) => process.stdout.write(escapeControls(text));

try {
  for (let step = 0; step < 5; step++) {
    const assembler = new BlockAssembler();
    for await (const chunk of ctx.llm.stream({ provider, model, messages, tools })) {
      assembler.push(chunk);
      if (chunk.type === 'text-delta') print(chunk.text);
    }
    const { finish, replayState } = assembler;
    if ('failure' in finish) throw new Error(`${finish.failure.code}: ${finish.failure.message}`);
    messages.push(assembler.message({ kind: 'model', provider, model, replayState }));
    if (finish.kind !== 'tool-calls') break;

    for (const call of assembler.blocks().filter((block) => block.type === 'tool-call')) {
      const text = '21 °C and clear';
      print(`${call.name}(${call.arguments}) → ${text}\n`);
      messages.push(createToolResultMessage({ callId: call.id, content: [{ type: 'text', text }], isError: false }));
    }
  }
  print('\n');
} finally {
  await close();
}
