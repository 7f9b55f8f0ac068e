import fc from 'fast-check';

const text = fc.string({ unit: 'grapheme', maxLength: 12 });
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 3 });
const shape = (fields) =>
  fc.record(
    Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [name, value instanceof fc.Arbitrary ? value : fc.constant(value)]),
    ),
    { noNullPrototype: true },
  );

const status = 'completed';
const citation = shape({ type: 'url_citation', url: 'https://example.com', title: text, start_index: 0, end_index: 1 });
const logprob = shape({ token: text, logprob: -1, bytes: [1], top_logprobs: [] });
const messagePart = fc.oneof(
  shape({ type: 'output_text', text, annotations: few(citation), logprobs: few(logprob) }),
  shape({ type: 'refusal', refusal: text }),
);
const shellResult = shape({ stdout: text, stderr: text, outcome: { type: 'exit', exit_code: 0 } });

const item = fc.oneof(
  shape({ type: 'message', role: 'assistant', status, content: few(messagePart) }),
  shape({
    type: 'reasoning',
    summary: few(shape({ type: 'summary_text', text })),
    content: few(shape({ type: 'reasoning_text', text })),
    encrypted_content: text,
  }),
  shape({ type: 'function_call', status, call_id: '', name: 'f', arguments: text }),
  shape({ type: 'custom_tool_call', status, call_id: '', name: 'f', input: text }),
  shape({ type: 'mcp_call', status, server_label: 's', name: 'f', arguments: text, output: text }),
  shape({ type: 'mcp_call', status: 'failed', server_label: 's', name: 'f', arguments: text }),
  shape({ type: 'mcp_list_tools', server_label: 's', tools: [] }),
  shape({ type: 'mcp_approval_request', server_label: 's', name: 'f', arguments: text }),
  shape({ type: 'code_interpreter_call', status, container_id: 'c', code: text, outputs: null }),
  shape({ type: 'web_search_call', status, action: shape({ type: 'search', query: text }) }),
  shape({ type: 'file_search_call', status, queries: few(text) }),
  shape({ type: 'image_generation_call', status, result: 'aGk=' }),
  shape({
    type: 'shell_call',
    status,
    call_id: '',
    environment: null,
    action: shape({ commands: few(text), timeout_ms: null, max_output_length: null }),
  }),
  shape({ type: 'shell_call_output', status, call_id: '', max_output_length: null, output: few(shellResult) }),
  shape({ type: 'compaction', encrypted_content: text }),
);

/** Output with every type of item that has events of its own. */
export const arbitraryOutput = fc
  .array(item, { maxLength: 6 })
  .map((items) =>
    items.map((each, index) => ({ ...each, id: `item_${index}`, ...('call_id' in each && { call_id: `c${index}` }) })),
  );

export const arbitraryResponse = shape({
  id: 'resp_1',
  object: 'response',
  status: fc.constantFrom('completed', 'incomplete'),
  background: fc.boolean(),
  output: arbitraryOutput,
  usage: { input_tokens: 1, output_tokens: 2, total_tokens: 3 },
});

/** Ways to cut a text into deltas, some of them inside a character. */
export const arbitrarySplit = fc
  .integer({ min: 1, max: 9 })
  .map((size) => (whole) => whole.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []);
