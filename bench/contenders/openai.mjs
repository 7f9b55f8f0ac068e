import OpenAI from 'openai';

export function connect(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: 'bench-key' });

  async function respond(params) {
    let text = '';
    let response;
    for await (const event of await client.responses.create(params)) {
      if (event.type === 'response.output_text.delta') text += event.delta;
      else if (event.type === 'response.completed') response = event.response;
    }
    return { text, response };
  }

  return {
    stream: () => async (model) => (await respond({ model, input: 'Hello', stream: true })).text,
    create: () => async (model) => (await client.responses.create({ model, input: 'Hello' })).output_text,
    turn: (tasks) => (model) => tasks.loop(model, respond),
  };
}
