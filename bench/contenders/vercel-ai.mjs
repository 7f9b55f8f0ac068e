import { createOpenAI } from '@ai-sdk/openai';
import { generateText, streamText } from 'ai';

export function connect(baseURL) {
  const provider = createOpenAI({ baseURL, apiKey: 'bench-key' });
  return {
    async stream(model) {
      let text = '';
      for await (const delta of streamText({ model: provider.responses(model), prompt: 'Hello' }).textStream)
        text += delta;
      return text;
    },
    create: async (model) => (await generateText({ model: provider.responses(model), prompt: 'Hello' })).text,
  };
}
