// What the benchmark's server sends, and what a client must end up with. Shapes and sizes follow OpenAI's.

const WORDS = 'The quick model writes about café prices, 春天 and "quoted" things, one token at a time.\n'.split(
  /(?= )/,
);
const ID = '0123456789abcdef0123456789abcdef0123456789abcdef01';

export const deltasOf = (count: number): string[] =>
  Array.from({ length: count }, (_, i) => WORDS[i % WORDS.length] ?? '');

export type Shape = 'string' | 'objects';

/** A value whose JSON is about `size` characters long. */
export function structureOf(shape: Shape, size: number): { text: string; rows: { id: number; name: string }[] } {
  if (shape === 'string') return { text: 'word '.repeat(size / 5), rows: [] };
  const row = (id: number) => ({ id, name: 'abcde' });
  const count = Math.round(size / `${JSON.stringify(row(100_000))},`.length);
  return { text: '', rows: Array.from({ length: count }, (_, i) => row(100_000 + i)) };
}

export function responseOf(status: string, output: object[], inputTokens = 12): object {
  const usage = {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: 200,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: inputTokens + 200,
  };
  return {
    ...{ id: `resp_${ID}`, object: 'response', created_at: 1_790_000_000, status, background: false, error: null },
    ...{ incomplete_details: null, instructions: null, max_output_tokens: null, model: 'bench', output },
    ...{ parallel_tool_calls: true, previous_response_id: null, reasoning: { effort: null, summary: null } },
    ...{
      service_tier: 'default',
      store: true,
      temperature: 1,
      text: { format: { type: 'text' }, verbosity: 'medium' },
    },
    ...{ tool_choice: 'auto', tools: [], top_logprobs: 0, top_p: 1, truncation: 'disabled', user: null, metadata: {} },
    usage: status === 'completed' ? usage : null,
  };
}

const partOf = (text: string): object => ({ type: 'output_text', annotations: [], logprobs: [], text });

export function messageOf(text: string, index = 0): object {
  return { id: `msg_${ID}${index}`, type: 'message', status: 'completed', content: [partOf(text)], role: 'assistant' };
}

/** The frames of a response with one message for each list of deltas. */
export function textFrames(messages: string[][], { inputTokens = 12, hasLogprobs = false } = {}): string[] {
  const items = messages.map((deltas, index) => messageOf(deltas.join(''), index));
  const events = messages.flatMap((deltas, output_index) => {
    const text = deltas.join('');
    const at = { item_id: `msg_${ID}${output_index}`, output_index, content_index: 0 };
    return [
      {
        type: 'response.output_item.added',
        output_index,
        item: { ...items[output_index], status: 'in_progress', content: [] },
      },
      { type: 'response.content_part.added', ...at, part: partOf('') },
      ...deltas.map((delta, i) => ({
        type: 'response.output_text.delta',
        ...at,
        delta,
        logprobs: hasLogprobs ? [{ token: delta, logprob: -0.25, top_logprobs: [] }] : [],
        obfuscation: padding(i),
      })),
      { type: 'response.output_text.done', ...at, text, logprobs: [] },
      { type: 'response.content_part.done', ...at, part: partOf(text) },
      { type: 'response.output_item.done', output_index, item: items[output_index] },
    ];
  });
  return framesOf(events, items, inputTokens);
}

/** The frames of a typed answer, which comes as a call. */
export function answerFrames(json: string): string[] {
  const { item, events } = callOf('structured_output', json, 0, 0);
  return framesOf(events, [item]);
}

/** The frames of one step of a turn: sealed reasoning, and then a call. */
export function stepFrames(step: number, inputTokens: number): string[] {
  const reasoning = { id: `rs_${ID}${step}`, type: 'reasoning', summary: [], encrypted_content: ID.repeat(20) };
  const { item, events } = callOf('read_file', JSON.stringify({ path: `src/components/file-${step}.ts` }), step, 1);
  const thinking = ['added', 'done'].map((name) => ({
    type: `response.output_item.${name}`,
    output_index: 0,
    item: reasoning,
  }));
  return framesOf([...thinking, ...events], [reasoning, item], inputTokens);
}

/** The deltas of a turn's answer. It says what the last request held, so a client that left something out is caught. */
export function turnAnswer({ calls, resultSize, images }: Record<'calls' | 'resultSize' | 'images', number>): string[] {
  return [`I made ${calls} calls, read ${resultSize} characters and saw ${images} images.`, ...deltasOf(200)];
}

/** A function call whose arguments come four characters at a time. */
function callOf(name: string, json: string, step: number, output_index: number) {
  const ids = { id: `fc_${ID}${step}`, call_id: `call_${step}` };
  const item = { ...ids, type: 'function_call', status: 'completed', name, arguments: json };
  const at = { item_id: item.id, output_index };
  const deltas = json.match(/.{1,4}/gs) ?? [];
  const events = [
    { type: 'response.output_item.added', output_index, item: { ...item, status: 'in_progress', arguments: '' } },
    ...deltas.map((delta, i) => ({
      type: 'response.function_call_arguments.delta',
      ...at,
      delta,
      obfuscation: padding(i),
    })),
    { type: 'response.function_call_arguments.done', ...at, arguments: json },
    { type: 'response.output_item.done', output_index, item },
  ];
  return { item, events };
}

const padding = (i: number): string => (Math.imul(i + 1, 2_654_435_761) >>> 0).toString(36).repeat(2).slice(0, 12);

function framesOf(middle: { type: string }[], output: object[], inputTokens?: number): string[] {
  return [
    { type: 'response.created', response: responseOf('in_progress', []) },
    { type: 'response.in_progress', response: responseOf('in_progress', []) },
    ...middle,
    { type: 'response.completed', response: responseOf('completed', output, inputTokens) },
  ].map(
    ({ type, ...fields }, sequence_number) =>
      `event: ${type}\ndata: ${JSON.stringify({ type, sequence_number, ...fields })}\n\n`,
  );
}
