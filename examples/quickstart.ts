// Streams a reply with a function call round trip: npm start
import { type FunctionTool, functionCalls, type InputItem } from 'responses-client';
import { escapeControls } from 'responses-client/cards';
import { reply } from 'responses-client/testing';
import { connect } from './support/connect.ts';

const { client, model, close } = await connect([
  reply.functionCall('get_weather', { city: 'Paris' }),
  'It is 18 °C and sunny in Paris, so leave the umbrella at home.',
]);

const getWeather: FunctionTool = {
  type: 'function',
  name: 'get_weather',
  description: 'The current weather in a city',
  parameters: {
    type: 'object',
    properties: { city: { type: 'string' } },
    required: ['city'],
    additionalProperties: false,
  },
  strict: true,
};

// A model's text could hold escape sequences, which a terminal would obey.
const print = (text: string) => process.stdout.write(escapeControls(text));

const question = 'Do I need an umbrella in Paris?';
const input: InputItem[] = [{ role: 'user', content: question }];
print(`> ${question}\n`);

try {
  for (let step = 0; step < 5; step++) {
    const stream = client.stream({ model, input, tools: [getWeather] });
    for await (const text of stream.text()) print(text);
    const response = await stream.final();

    const calls = functionCalls(response);
    if (calls.length === 0) break;
    input.push(...response.output);
    for (const call of calls) {
      const output = '18 °C and sunny';
      print(`${call.name}(${call.arguments}) → ${output}\n`);
      input.push({ type: 'function_call_output', call_id: call.call_id, output });
    }
  }
  print('\n');
} finally {
  await close();
}
