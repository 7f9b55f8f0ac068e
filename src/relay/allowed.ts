/** Lets a value through whatever is inside it. For what the model writes in a shape of its own choosing. */
export const WHOLE = 'whole';

/** What may pass of a value, or of each member of a list. `true` is a scalar. */
export type Rule = true | typeof WHOLE | { fields: Fields } | { byType: Record<string, Fields> };

export type Fields = Readonly<Record<string, Rule>>;

function scalars(...names: string[]): Fields {
  return Object.fromEntries(names.map((name) => [name, true]));
}

function objectOf(...names: string[]): Rule {
  return { fields: scalars(...names) };
}

/** All that is left of an item or a part of any other type. It keeps its place, so that indexes stay true. */
export const OUTLINE = scalars('type', 'id', 'status', 'call_id');

/** Stand-ins for withheld fields that the types promise. */
export const BLANKS: Record<string, object> = {
  reasoning: { summary: [] },
  mcp_list_tools: { tools: [] },
  additional_tools: { tools: [] },
  tool_search_output: { tools: [] },
  compaction: { encrypted_content: '' },
  program: { fingerprint: '' },
  program_output: { result: '' },
  function_call_output: { output: '' },
  custom_tool_call_output: { output: '' },
  shell_call_output: { output: [] },
};

const ANNOTATION: Rule = {
  byType: {
    url_citation: scalars('url', 'title', 'start_index', 'end_index'),
    file_citation: scalars('file_id', 'filename', 'index'),
    container_file_citation: scalars('container_id', 'file_id', 'filename', 'start_index', 'end_index'),
    file_path: scalars('file_id', 'index'),
  },
};

const MESSAGE_PARTS = { output_text: { text: true, annotations: ANNOTATION }, refusal: { refusal: true } } as const;

/** Reasoning is held back by item and by event, in `ReasoningGate`. */
const PART: Rule = { byType: { ...MESSAGE_PARTS, summary_text: { text: true }, reasoning_text: { text: true } } };

const MCP_CALL = scalars('server_label', 'name', 'arguments');

/** What the model wrote passes. What it was given, by the application or by a tool, does not. */
const ITEM: Rule = {
  byType: {
    message: { role: true, phase: true, content: { byType: MESSAGE_PARTS } },
    reasoning: { summary: PART },
    function_call: scalars('name', 'namespace', 'arguments'),
    custom_tool_call: scalars('name', 'namespace', 'input'),
    computer_call: { action: WHOLE, actions: WHOLE, pending_safety_checks: objectOf('id', 'code', 'message') },
    shell_call: { action: objectOf('commands', 'timeout_ms', 'max_output_length') },
    local_shell_call: { action: objectOf('type', 'command', 'timeout_ms') },
    apply_patch_call: { operation: objectOf('type', 'path', 'diff') },
    tool_search_call: { execution: true, arguments: WHOLE },
    mcp_call: { ...MCP_CALL, approval_request_id: true },
    mcp_approval_request: MCP_CALL,
    mcp_list_tools: { server_label: true },
    additional_tools: { role: true },
    web_search_call: {
      action: {
        fields: { ...scalars('type', 'query', 'queries', 'url', 'pattern'), sources: objectOf('type', 'url') },
      },
    },
    file_search_call: { queries: true },
    code_interpreter_call: { code: true },
    image_generation_call: scalars('result', 'revised_prompt', 'output_format', 'background', 'quality', 'size'),
    program: { code: true },
  },
};

export const RESPONSE: Fields = {
  ...scalars('id', 'object', 'status', 'model', 'created_at', 'completed_at'),
  output: ITEM,
  incomplete_details: objectOf('reason'),
  usage: {
    fields: {
      ...scalars('input_tokens', 'output_tokens', 'total_tokens'),
      input_tokens_details: objectOf('cached_tokens', 'cache_write_tokens'),
      output_tokens_details: objectOf('reasoning_tokens'),
    },
  },
};

/** The fields of events that hold more than a scalar. */
export const EVENT_PAYLOADS: Fields = {
  response: { fields: RESPONSE },
  item: ITEM,
  part: PART,
  annotation: ANNOTATION,
};

/** Numbers would have gaps where events are withheld, and a reader waits at a gap. */
export const WITHHELD_EVENT_FIELDS = new Set(['sequence_number', 'obfuscation', 'logprobs']);

export const WITHHELD_EVENTS = new Set([
  'keepalive',
  'response.shell_call_output_content.delta',
  'response.shell_call_output_content.done',
]);

/** The codes that a page can act on. Any other may tell of the account or the deployment. */
export const ERROR_CODES = new Set([
  'cancelled',
  'content_filter',
  'context_length_exceeded',
  'invalid_prompt',
  'rate_limit_exceeded',
  'server_error',
  'server_is_overloaded',
]);
