import { functionCalls, functionTool, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';

const parameters = z.object({ city: z.string().min(2), days: z.number().default(1), note: z.string().optional() });
const weather = functionTool({ name: 'weather', description: 'Looks up.', parameters });
const call = (text, fields) => ({ name: 'weather', arguments: text, ...fields });
const clientOf = (...script) => new ResponsesClient(scriptedServer(script).clientOptions);

test.each(['create', 'stream'])('%s() sends it in strict form, and it reads its call back', async (method) => {
  const server = scriptedServer([reply.functionCall('weather', { city: 'Oslo', days: null, note: null })]);
  const asked = new ResponsesClient(server.clientOptions)[method]({ model: 'm', input: 'Hi', tools: [weather] });
  const [made] = functionCalls(await (asked.final?.() ?? asked));
  expect(await weather.parse(made)).toEqual({ city: 'Oslo', days: 1 });
  const { definition } = defineTool({ name: 'weather', description: 'Looks up.', parameters, execute() {} });
  expect(server.requests[0].body.tools).toEqual([definition]);
  expect(structuredClone(weather)).toEqual(definition);
});

test.each([
  ['a broken rule', call('{"city":"x"}'), ['city']],
  ['broken JSON', call('{"city":'), []],
  ['a number that would be rounded', call('{"city":"Oslo","days":12345678901234567891}'), ['days']],
  ['a call that was cut off', call('{"city":"Oslo"}', { status: 'incomplete' }), []],
])('%s is invalid_output', async (_, made, path) => {
  await expect(weather.parse(made)).rejects.toMatchObject({ kind: 'invalid_output', issues: [{ path }] });
});

test('mistakes are usage errors', async () => {
  await expect(weather.parse(call('{}', { name: 'other' }))).rejects.toMatchObject({ kind: 'usage' });
  await expect(weather.parse(undefined)).rejects.toThrow('functionCalls(response)');
  expect(() => functionTool({ name: 'a b' })).toThrow('cannot name a tool');
  expect(() => functionTool({ name: 'a', execute() {} })).toThrow('defineTool()');
  expect(() => functionTool({ name: 'a', schema: parameters })).toThrow('no option called schema');
});

test("a turn's text keeps two messages apart, while JSON that is spread over two is joined exactly", async () => {
  expect(await new Thread(clientOf(['One.', 'Two.']), { model: 'm' }).send('Hi').final()).toMatchObject({
    text: 'One.\n\nTwo.',
  });
  const schema = z.object({ city: z.string() });
  const { output_parsed } = await clientOf(['{"city":"Os', 'lo"}']).parse({ model: 'm', input: 'Hi', schema });
  expect(output_parsed).toEqual({ city: 'Oslo' });
});
