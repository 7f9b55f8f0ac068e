import { createOpenAI } from '@ai-sdk/openai';
import { HumanMessage } from '@langchain/core/messages';
import * as langChainTools from '@langchain/core/tools';
import { ChatOpenAI } from '@langchain/openai';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import OpenAI from 'openai';
import { zodResponsesFunction, zodTextFormat } from 'openai/helpers/zod';

agents.setTracingDisabled(true);
agents.setTraceProcessors([]);
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];

const apiKey = 'none';
const model = 'gpt-5';

/**
 * Other people's clients, each used as its manual shows. Each takes `{ baseURL, stream, store, tools, schema }`, where a
 * tool is `{ name, parameters, execute }`. It gives a function that sends the next message of one conversation, runs
 * the model's calls, and resolves to the answer: text, or a value of `schema`.
 */
export const CLIENTS = {
  openai({ baseURL, stream, store, tools = [], schema }) {
    const { responses } = new OpenAI({ baseURL, apiKey, maxRetries: 0 });
    const input = [];
    const params = {
      ...{ model, input, store },
      tools: tools.map(({ name, parameters }) => zodResponsesFunction({ name, parameters })),
      ...(schema && { text: { format: zodTextFormat(schema, 'answer') } }),
    };
    return async (content) => {
      input.push({ role: 'user', content });
      for (;;) {
        const response = await (stream ? responses.stream(params).finalResponse() : responses.parse(params));
        if (response.status !== 'completed') throw new Error(`The response is ${response.status}.`);
        input.push(...withoutParsedFields(response.output));
        const calls = response.output.filter(({ type }) => type === 'function_call');
        if (calls.length === 0) return schema ? response.output_parsed : response.output_text;
        for (const { name, call_id, parsed_arguments } of calls) {
          const output = await tools.find((tool) => tool.name === name).execute(parsed_arguments);
          input.push({ type: 'function_call_output', call_id, output });
        }
      }
    };
  },

  ai({ baseURL, stream, store, tools = [], schema }) {
    const messages = [];
    const options = {
      model: createOpenAI({ baseURL, apiKey }).responses(model),
      maxRetries: 0,
      providerOptions: { openai: { store } },
      stopWhen: ai.stepCountIs(5),
      tools: Object.fromEntries(
        tools.map(({ name, parameters, execute }) => [name, ai.tool({ inputSchema: parameters, execute })]),
      ),
      ...(schema && { output: ai.Output.object({ schema }) }),
    };
    return async (content) => {
      messages.push({ role: 'user', content });
      const result = stream
        ? ai.streamText({ ...options, messages, onError() {} })
        : await ai.generateText({ ...options, messages });
      if (stream) for await (const part of result.fullStream) if (part.type === 'error') throw part.error;
      messages.push(...(await result.responseMessages));
      return schema ? result.output : result.text;
    };
  },

  '@openai/agents'({ baseURL, stream, store, tools = [], schema }) {
    const agent = new agents.Agent({
      name: 'Assistant',
      model: new agents.OpenAIResponsesModel(new OpenAI({ baseURL, apiKey, maxRetries: 0 }), model),
      modelSettings: { store },
      tools: tools.map((tool) => agents.tool({ ...tool, description: tool.name })),
      ...(schema && { outputType: schema }),
    });
    const runner = new agents.Runner({ tracingDisabled: true });
    let history = [];
    return async (content) => {
      const result = await runner.run(agent, [...history, { role: 'user', content }], { stream });
      if (stream) await Promise.all([result.completed, result.toStream().pipeTo(new WritableStream())]);
      history = result.history;
      return result.finalOutput;
    };
  },

  LangChain({ baseURL, stream, store, tools = [], schema }) {
    const chat = new ChatOpenAI({
      ...{ model, apiKey, maxRetries: 0, useResponsesApi: true, streaming: stream },
      zdrEnabled: store === false,
      configuration: { baseURL },
    });
    const runnable = tools.map(({ name, parameters, execute }) =>
      langChainTools.tool(execute, { name, schema: parameters }),
    );
    const messages = [];
    return async (content) => {
      messages.push(new HumanMessage(content));
      if (schema) return chat.withStructuredOutput(schema, { name: 'answer' }).invoke(messages);
      for (;;) {
        const answer = await chat.bindTools(runnable).invoke(messages);
        // LangChain completes the JSON of a cut call by itself, so only the status tells that it was cut.
        if (answer.response_metadata.status === 'incomplete') throw new Error('The response is incomplete.');
        messages.push(answer);
        if (answer.tool_calls.length === 0) return answer.text;
        for (const call of answer.tool_calls) {
          messages.push(await runnable.find(({ name }) => name === call.name).invoke(call));
        }
      }
    };
  },
};

/** The `openai` package adds these fields to the output, and OpenAI rejects them as input. */
function withoutParsedFields(output) {
  return JSON.parse(JSON.stringify(output, (key, value) => (/^parsed(_arguments)?$/.test(key) ? undefined : value)));
}
