import { ResponsesClient } from '../../dist/index.js';

export function connect(baseURL) {
  const client = new ResponsesClient({ baseURL, apiKey: 'bench-key' });
  const open = (model) => client.stream({ model, input: 'Hello' });

  async function turnStarter(tasks) {
    const [{ defineTool, Thread }, { z }] = [await import('../../dist/agent.js'), await import('zod')];
    const { name, description } = tasks.tool;
    const parameters = z.object({ path: z.string() });
    const read = defineTool({ name, description, parameters, execute: (_, { context }) => context.result });
    return (model) => {
      const options = { model, tools: [read], maxSteps: tasks.maxSteps, context: tasks.dataOf(model) };
      return new Thread(client, options).send([tasks.message(model)]);
    };
  }

  async function turnRelay(tasks, protocol) {
    const [{ pipeResponse, relayTurn }, start] = [await import('../../dist/relay.js'), await turnStarter(tasks)];
    // The AI SDK sends the page each tool's result, so we do too.
    const options = { protocol, results: [tasks.tool.name] };
    return (model, outgoing) => pipeResponse(outgoing, relayTurn(start(model), options));
  }

  return {
    stream: () => async (model) => {
      const stream = open(model);
      let text = '';
      for await (const event of stream) if (event.type === 'response.output_text.delta') text += event.delta;
      if ((await stream.final()).output_text !== text) throw new Error('The response differs from its deltas.');
      return text;
    },
    snapshots: () => async (model) => {
      const stream = open(model);
      let text;
      for await (const _ of stream) text = stream.snapshot.output_text;
      return text;
    },
    create: () => async (model) => (await client.create({ model, input: 'Hello' })).output_text,
    async partials() {
      const { z } = await import('zod');
      const schema = z.object({ text: z.string(), rows: z.array(z.object({ id: z.number(), name: z.string() })) });
      return async (model) => {
        let last;
        for await (last of client.parseStream({ model, input: 'Hello', schema, mode: 'tool' }).partials());
        return last;
      };
    },
    async turn(tasks) {
      const start = await turnStarter(tasks);
      return async (model) => {
        let text = '';
        for await (const event of start(model)) if (event.type === 'response.output_text.delta') text += event.delta;
        return text;
      };
    },
    async relay() {
      const { relayTo } = await import('../../dist/relay.js');
      return (model, outgoing) => relayTo(outgoing, open(model));
    },
    relayTurn: (tasks) => turnRelay(tasks),
    relayChat: (tasks) => turnRelay(tasks, 'ai-sdk'),
    async relayWeb() {
      const [{ relay }, { writeWeb }] = [await import('../../dist/relay.js'), await import('../relay-app.mjs')];
      return (model, outgoing) => writeWeb(outgoing, relay(open(model)));
    },
  };
}
