import { createOpenAI } from '@ai-sdk/openai';
import { generateText, isStepCount, streamText, tool } from 'ai';
import { z } from 'zod';

export function connect(baseURL) {
  const provider = createOpenAI({ baseURL, apiKey: 'bench-key' });
  const open = (model) => streamText({ model: provider.responses(model), prompt: 'Hello' });
  const inputSchema = z.object({ path: z.string() });

  function startTurn(tasks, model) {
    const { result, images } = tasks.dataOf(model);
    const files = images.map((data) => ({ type: 'file', mediaType: 'image/png', data }));
    const { name, description } = tasks.tool;
    return streamText({
      model: provider.responses(model),
      messages: [{ role: 'user', content: [{ type: 'text', text: tasks.question }, ...files] }],
      tools: { [name]: tool({ description, inputSchema, execute: () => result }) },
      stopWhen: isStepCount(tasks.maxSteps),
      providerOptions: { openai: { store: false, include: ['reasoning.encrypted_content'] } },
    });
  }

  async function textOf({ textStream }) {
    let text = '';
    for await (const delta of textStream) text += delta;
    return text;
  }

  const relayTurn = (tasks) => (model, outgoing) => startTurn(tasks, model).pipeUIMessageStreamToResponse(outgoing);
  return {
    stream: () => (model) => textOf(open(model)),
    create: () => async (model) => (await generateText({ model: provider.responses(model), prompt: 'Hello' })).text,
    turn: (tasks) => (model) => textOf(startTurn(tasks, model)),
    relay: () => (model, outgoing) => open(model).pipeUIMessageStreamToResponse(outgoing),
    async relayWeb() {
      const { writeWeb } = await import('../relay-app.mjs');
      return (model, outgoing) => writeWeb(outgoing, open(model).toUIMessageStreamResponse());
    },
    relayTurn,
    relayChat: relayTurn,
  };
}
