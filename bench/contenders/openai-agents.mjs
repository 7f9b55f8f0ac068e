import { Agent, OpenAIProvider, Runner, setTraceProcessors, setTracingDisabled, tool } from '@openai/agents';
import { z } from 'zod';

// Traces would go to OpenAI, whatever the base URL is.
setTracingDisabled(true);
setTraceProcessors([]);

export function connect(baseURL) {
  const modelProvider = new OpenAIProvider({ baseURL, apiKey: 'bench-key', useResponses: true });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const agentFor = (model, options) => new Agent({ name: 'bench', model, ...options });

  async function textOf(running) {
    const run = await running;
    let text = '';
    for await (const { data } of run) if (data?.type === 'output_text_delta') text += data.delta;
    await run.completed;
    return text;
  }

  return {
    stream: () => (model) => textOf(runner.run(agentFor(model), 'Hello', { stream: true })),
    create: () => async (model) => (await runner.run(agentFor(model), 'Hello')).finalOutput,
    turn(tasks) {
      const { name, description } = tasks.tool;
      const parameters = z.object({ path: z.string() });
      const tools = [tool({ name, description, parameters, execute: (_, { context }) => context.result })];
      const modelSettings = { store: false, providerData: { include: ['reasoning.encrypted_content'] } };
      return (model) => {
        const context = tasks.dataOf(model);
        const images = context.images.map((image) => ({ type: 'input_image', image }));
        const input = [{ role: 'user', content: [{ type: 'input_text', text: tasks.question }, ...images] }];
        const options = { stream: true, maxTurns: tasks.maxSteps, context };
        return textOf(runner.run(agentFor(model, { tools, modelSettings }), input, options));
      };
    },
  };
}
