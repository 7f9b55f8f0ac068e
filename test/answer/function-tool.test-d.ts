import { type FunctionCall, functionTool, type ResponsesClient } from 'responses-client';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';

declare const client: ResponsesClient, call: FunctionCall;

test('a function tool goes in tools, and types its arguments', () => {
  const weather = functionTool({ name: 'weather', parameters: z.object({ days: z.number().default(1) }) });
  client.stream({ model: 'm', input: 'Hi', tools: [weather] });
  expectTypeOf(weather.parse(call)).resolves.toEqualTypeOf<{ days: number }>();
});
