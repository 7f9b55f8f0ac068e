/**
 * The program that release 0.1.0 recorded on real llama.cpp and Ollama. Against those servers, later releases mend these
 * requests or fail them. Against the recordings they must get the answers that were recorded.
 */

const model = 'tiny';
const ruled = [
  { role: 'developer', content: 'Answer in French.' },
  { role: 'user', content: 'Hi' },
];
const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };

export async function localProgram(client) {
  const responses = [
    await client.create({ model, input: ruled }),
    await client.stream({ model, input: ruled }).final(),
    await client.create({ model, input: 'Where?', text: { format: { type: 'json_schema', name: 'place', schema } } }),
    await client.create({ model, input: 'Search', tools: [{ type: 'web_search' }] }),
    await client.create({ model, input: 'Great 😀'.slice(0, 7) }, { maxRetries: 0 }).catch((error) => error),
  ];
  return responses.map((each) => each.kind ?? (each.output_text || each.output.at(-1).type));
}
