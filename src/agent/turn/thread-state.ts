import { guardHooks } from '../../client/settings/hooks.ts';
import { isObject } from '../../core/json.ts';
import type { WarningHandler } from '../../core/warning.ts';
import { usageError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import { Claims } from '../approvals/claims.ts';
import { importItems } from '../history/import-items.ts';
import { Planner, repairWarning } from '../history/planner.ts';
import type { Step } from '../history/steps.ts';
import type { ThreadClient, ThreadOptions } from '../options.ts';
import { Toolbox } from '../tools/toolbox.ts';

/** Everything that the turns of one thread share. */
export interface ThreadState {
  id: string;
  steps: Step[];
  /** Where the input begins that was sent but has had no response. */
  unansweredFrom?: number;
  client: ThreadClient;
  /** The fields of every request. */
  params: ResponseParams;
  toolbox: Toolbox;
  planner: Planner;
  claims: Claims;
  maxSteps: number;
  toolConcurrency: number;
  toolTimeoutMs: number;
  warn: WarningHandler;
}

/** Request fields that are the thread's own business, and what to do in their place. */
const RESERVED = {
  input: 'Pass earlier items as `history`, and new ones to send().',
  messages: 'Pass earlier items as `history`, and new ones to send().',
  previous_response_id: 'Pass chain: true, and the thread keeps track of the id.',
  conversation: 'A thread keeps its own history. Pass the items as `history`.',
  schema: 'Pass it to send().',
  signal: 'Pass it to send().',
};

export function createState(client: ThreadClient, options: ThreadOptions): ThreadState {
  if (typeof client?.stream !== 'function' || !isObject(options as unknown)) {
    throw usageError('A thread takes a client and options: new Thread(client, { model }).');
  }
  const {
    tools = [],
    maxSteps,
    toolConcurrency,
    toolTimeoutMs,
    chain = false,
    history = [],
    claim,
    ...params
  } = options;
  for (const [name, remedy] of Object.entries(RESERVED)) {
    if (Reflect.get(params, name) !== undefined) throw usageError(`A thread has no option called ${name}. ${remedy}`);
  }
  if (!Array.isArray(history)) throw usageError('history must be an array of items. For a save, use Thread.restore().');
  const toolbox = new Toolbox(tools);
  const warn = (client.settingsFor?.().hooks ?? guardHooks({})).onWarning;
  return {
    id: crypto.randomUUID(),
    client,
    params: toolbox.definitions.length > 0 ? { ...params, tools: toolbox.definitions } : params,
    toolbox,
    planner: new Planner(chain, warn),
    claims: new Claims(claim),
    maxSteps: limit('maxSteps', maxSteps ?? 20),
    toolConcurrency: limit('toolConcurrency', toolConcurrency ?? 8),
    toolTimeoutMs: limit('toolTimeoutMs', toolTimeoutMs ?? Number.POSITIVE_INFINITY),
    warn,
    steps: importItems(history, 0, (repair) => warn(repairWarning(repair))),
  };
}

function limit(name: string, value: number): number {
  if (typeof value === 'number' && value >= 1) return Math.floor(value);
  throw usageError(`${name} must be a number, at least 1. Use Infinity for no limit.`);
}
