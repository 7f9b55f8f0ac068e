import OpenAI from 'openai';

export function connect(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: 'bench-key' });
  return {
    async stream(model) {
      let text = '';
      for await (const event of await client.responses.create({ model, input: 'Hello', stream: true })) {
        if (event.type === 'response.output_text.delta') text += event.delta;
      }
      return text;
    },
    create: async (model) => (await client.responses.create({ model, input: 'Hello' })).output_text,
  };
}
