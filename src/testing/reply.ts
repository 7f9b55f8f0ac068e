import { definedFields, isObject, type JsonObject } from '../core/json.ts';
import type { Optional } from '../core/optional.ts';
import type { ApplyPatchCall, OutputItem, ShellCall } from '../protocol/items.ts';
import type { WireResponse } from '../protocol/response.ts';
import { needingItsTool } from './offered-tools.ts';
import { Rejection } from './rejection.ts';
import type { RecordedRequest } from './request.ts';

/** An output item of any type. The server fills in a missing `id`, `call_id` or `status`. */
export type ScriptedItem = OutputItem | { type: string; [field: string]: unknown };

/** The output of one response. A string is a message with that text. */
export type ScriptedOutput = string | ScriptedItem | readonly (string | ScriptedItem)[];

/** A break in the connection. `reply.cut` and `reply.stall` make one. */
export interface Fault {
  /** `cut` drops the connection, `end` ends the body as if all were well, and `stall` goes silent. */
  kind: 'cut' | 'end' | 'stall';
  /** How many events get through. Default: up to the first delta. A JSON body always breaks half-way. */
  afterEvents?: number;
}

/** A response with fields of your choosing, such as `usage`, `status` or `id`. */
export interface DetailedReply extends Partial<Omit<WireResponse, 'output'>> {
  /** What the model produced. */
  output: ScriptedOutput;
  /** How the connection breaks. A stored response is whole all the same. */
  fault?: Fault;
}

/** One answer of a script. A web `Response` is sent as it is, and a function is asked when its turn comes. */
export type Reply = ScriptedOutput | DetailedReply | Response | ((request: RecordedRequest) => Reply | Promise<Reply>);

const ERROR_CODES: Record<number, string> = {
  401: 'invalid_api_key',
  429: 'rate_limit_exceeded',
  500: 'server_error',
  503: 'server_is_overloaded',
};

/** The things that a script can say. Put items in an array to have several in one response. */
export const reply = {
  /** A message. A plain string does the same, unless you need `fields` such as `phase`, or `annotations` for its text. */
  text(text: string, fields?: JsonObject): ScriptedItem {
    const { annotations = [], ...ofMessage } = fields ?? {};
    const content = [{ type: 'output_text', text, annotations, logprobs: [] }];
    return { type: 'message', role: 'assistant', content, ...ofMessage };
  },

  /** A message in which the model declines. */
  refusal(refusal: string): ScriptedItem {
    return { type: 'message', role: 'assistant', content: [{ type: 'refusal', refusal }] };
  },

  /** Reasoning, in the form that the server's dialect gives it. */
  reasoning(text?: string, fields?: JsonObject): ScriptedItem {
    return { type: 'reasoning', summary: text ? [{ type: 'summary_text', text }] : [], ...fields };
  },

  /** A function call. String arguments are sent as they are, so they can be broken JSON. `fields` can hold a `namespace`. */
  functionCall(name: string, args: unknown = {}, fields?: JsonObject): ScriptedItem {
    return {
      type: 'function_call',
      name,
      arguments: typeof args === 'string' ? args : JSON.stringify(args),
      ...fields,
    };
  },

  /** A call to a free-text tool. */
  customCall(name: string, input: string, fields?: JsonObject): ScriptedItem {
    return { type: 'custom_tool_call', name, input, ...fields };
  },

  /** A call to the API's own `shell` tool: a command, several, or a whole `action` with its limits. */
  shellCall(commands: string | readonly string[] | Optional<ShellCall['action']>, fields?: JsonObject): ScriptedItem {
    const given = isObject(commands) ? definedFields(commands) : { commands: [commands].flat() };
    const action = { commands: [], timeout_ms: null, max_output_length: null, ...given };
    return needingItsTool({ type: 'shell_call', action, environment: null, ...fields });
  },

  /** A call to the API's own `apply_patch` tool. */
  applyPatchCall(operation: ApplyPatchCall['operation'], fields?: JsonObject): ScriptedItem {
    return needingItsTool({ type: 'apply_patch_call', operation, ...fields });
  },

  /** A search that the server runs, followed by its result: the request's deferred tools or namespaces of these names. */
  serverToolSearch(names: string | readonly string[], fields?: JsonObject): ScriptedItem {
    const search = { execution: 'server', call_id: null, arguments: { paths: [names].flat() } };
    return needingItsTool({ type: 'tool_search_call', ...search, ...fields });
  },

  /** A search for tools that the application must answer. */
  clientToolSearch(args: JsonObject = {}, fields?: JsonObject): ScriptedItem {
    return needingItsTool({ type: 'tool_search_call', execution: 'client', arguments: args, ...fields });
  },

  /** A response that stops early, in the middle of its last item. */
  incomplete(output: ScriptedOutput, reason = 'max_output_tokens'): DetailedReply {
    return { output, status: 'incomplete', incomplete_details: { reason } };
  },

  /** A response that fails under a 200, after `output`. */
  fail(
    output: ScriptedOutput = [],
    error?: { code?: string | undefined; message?: string | undefined },
  ): DetailedReply {
    const { code = 'server_error', message = 'The server had an error while processing your request.' } = error ?? {};
    return { output, status: 'failed', error: { code, message } };
  },

  /** A connection that drops part of the way through `output`; with none, before the headers. `clean` ends it quietly. */
  cut(output?: ScriptedOutput, options?: { afterEvents?: number | undefined; clean?: boolean | undefined }): Reply {
    if (output === undefined) return () => Response.error();
    return { output, fault: { kind: options?.clean ? 'end' : 'cut', afterEvents: options?.afterEvents } };
  },

  /** A server that goes silent part of the way through `output`; with none, before the headers. */
  stall(output?: ScriptedOutput, options?: { afterEvents?: number | undefined }): Reply {
    if (output === undefined) return () => new Promise<never>(() => {});
    return { output, fault: { kind: 'stall', afterEvents: options?.afterEvents } };
  },

  /** An HTTP error, in the shape that the server's dialect gives it. */
  httpError(
    status: number,
    options?: {
      code?: string | undefined;
      message?: string | undefined;
      param?: string | undefined;
      retryAfterMs?: number | undefined;
    },
  ): Reply {
    const { code = ERROR_CODES[status], message = `The script asked for a ${status}.`, ...rest } = options ?? {};
    const type = status >= 500 ? 'server_error' : status === 429 ? code : undefined;
    return () => {
      throw new Rejection(message, { status, type, code, ...rest });
    };
  },
};

/** The items of a scripted output. */
export function scriptedItems(output: ScriptedOutput): JsonObject[] {
  return [output].flat().map((item) => ({ ...(typeof item === 'string' ? reply.text(item) : item) }));
}
