import { ResponsesClient } from '../../dist/index.js';

export function connect(baseURL) {
  const client = new ResponsesClient({ baseURL, apiKey: 'bench-key' });
  return {
    async stream(model) {
      const stream = client.stream({ model, input: 'Hello' });
      let text = '';
      for await (const event of stream) if (event.type === 'response.output_text.delta') text += event.delta;
      if ((await stream.final()).output_text !== text) throw new Error('The response differs from its deltas.');
      return text;
    },
    create: async (model) => (await client.create({ model, input: 'Hello' })).output_text,
    async partials(model, schema) {
      let last;
      for await (last of client.parseStream({ model, input: 'Hello', schema, mode: 'tool' }).partials());
      return last;
    },
  };
}
