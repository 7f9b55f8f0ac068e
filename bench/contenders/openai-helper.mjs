import OpenAI from 'openai';

export function connect(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: 'bench-key' });
  return {
    stream: () => async (model) => {
      const stream = client.responses.stream({ model, input: 'Hello' });
      let text = '';
      for await (const event of stream) if (event.type === 'response.output_text.delta') text += event.delta;
      await stream.finalResponse();
      return text;
    },
  };
}
