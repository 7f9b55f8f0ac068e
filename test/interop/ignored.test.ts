import { ResponsesClient } from 'responses-client';
import { describe, expect, inject, test } from 'vitest';
import { z } from 'zod';
import { testLocalServer } from '../support/local-servers.ts';

describe.each(['llama.cpp', 'ollama'])('%s', (server) => {
  testLocalServer(server, { optionsFor: () => ({ baseURL: inject(server) }), charactersPerToken: 1 });
});

test('a developer message reaches an Ollama model whose template lacks that role', async () => {
  const post = (path, body) => fetch(new URL(path, inject('ollama')), { method: 'POST', body: JSON.stringify(body) });
  const template =
    '{{.System}}{{range .Messages}}{{if eq .Role "user" "assistant"}}<|im_start|>{{.Role}} {{.Content}}<|im_end|>{{end}}{{end}}<|im_start|>assistant{{"\\n"}}';
  const model = 'three-roles';
  expect((await post('/api/create', { model, from: 'tiny', template, stream: false })).status).toBe(200);

  const rule = 'Answer in French. '.repeat(20);
  const input = [
    { role: 'developer', content: rule },
    { role: 'user', content: 'Hi' },
  ];
  const unmended = await (await post('/v1/responses', { model, input })).json();
  const connect = () => new ResponsesClient({ baseURL: inject('ollama') });
  for (const { usage } of [
    await connect().create({ model, input }),
    await connect().stream({ model, input }).final(),
  ]) {
    expect(usage.input_tokens - unmended.usage.input_tokens).toBeGreaterThan(rule.length / 2);
  }
});

test('llama.cpp is known behind a proxy that replaces its header', async () => {
  const proxy = async (url, init) => {
    const reply = await fetch(url, init);
    return new Response(reply.body, { status: reply.status, headers: { server: 'nginx' } });
  };
  const client = new ResponsesClient({ baseURL: inject('llama.cpp'), fetch: proxy });
  const stream = client.parseStream({ model: 'tiny', input: 'Where?', schema: z.object({ city: z.string() }) });
  expect((await stream.final()).output_parsed).toEqual({ city: 'Paris' });
});
