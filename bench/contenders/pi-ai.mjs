import { stream } from '@earendil-works/pi-ai/api/openai-responses';

export function connect(baseUrl) {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const common = {
    api: 'openai-responses',
    provider: 'bench',
    baseUrl,
    input: ['text'],
    cost,
    contextWindow: 1e6,
    maxTokens: 1e6,
  };
  return {
    partials: () => async (id) => {
      const messages = [{ role: 'user', content: 'Hello', timestamp: 0 }];
      let last;
      for await (const event of stream({ ...common, id, name: id }, { messages }, { apiKey: 'bench-key' })) {
        if (event.type === 'error') throw new Error(event.error.errorMessage);
        if (event.type === 'toolcall_delta') last = event.partial.content[event.contentIndex].arguments;
      }
      return last;
    },
  };
}
