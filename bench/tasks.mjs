// What every contender is given to work with.

const LINE = 'Line of a "file", with code: if (count > 10) { return items.map(toRow); }\n';
const IMAGE_BYTES = 750_000;

const turns = new Map();

/** Makes the data for a model such as `turn 30 4000 0`. It is called before the clock starts. */
export function prepare(model) {
  const [kind, , resultSize, imageCount] = model.split(' ');
  if (kind !== 'turn' || turns.has(model)) return turns.get(model);
  const flat = (text) => Buffer.from(text).toString();
  const image = (_, index) => flat(`data:image/png;base64,${Buffer.alloc(IMAGE_BYTES, index + 1).toString('base64')}`);
  turns.set(model, {
    result: flat(LINE.repeat(resultSize / LINE.length + 1).slice(0, resultSize)),
    images: Array.from({ length: Number(imageCount) }, image),
  });
  return turns.get(model);
}

export const tasks = {
  maxSteps: 1000,
  question: 'Read the files.',
  /** The tool's result, and the images of the first message as data URLs. */
  dataOf: prepare,
  /** The first message of a turn, as the API takes it. */
  message(model) {
    const images = prepare(model).images.map((image_url) => ({ type: 'input_image', image_url, detail: 'auto' }));
    return { type: 'message', role: 'user', content: [{ type: 'input_text', text: tasks.question }, ...images] };
  },
  tool: {
    type: 'function',
    name: 'read_file',
    description: 'Reads a file.',
    parameters: {
      type: 'object',
      properties: { path: { type: 'string' } },
      required: ['path'],
      additionalProperties: false,
    },
    strict: true,
  },
  /** The loop that a user of raw calls writes. `respond` streams one request, and gives its text and its response. */
  async loop(model, respond) {
    const input = [tasks.message(model)];
    const fields = { model, tools: [tasks.tool], store: false, include: ['reasoning.encrypted_content'], stream: true };
    for (;;) {
      const { text, response } = await respond({ ...fields, input });
      const calls = response.output.filter(({ type }) => type === 'function_call');
      if (calls.length === 0) return text;
      input.push(...response.output);
      for (const { call_id, arguments: json } of calls) {
        JSON.parse(json);
        input.push({ type: 'function_call_output', call_id, output: prepare(model).result });
      }
    }
  },
};
