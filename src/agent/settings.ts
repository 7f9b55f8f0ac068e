import { checkParams } from '../client/call/mistakes.ts';
import {
  CALL_OPTIONS,
  CLIENT_ONLY_REMEDIES,
  checkLastArgument,
  RENAMED_REMEDIES,
} from '../client/settings/option-names.ts';
import { copyData, definedFields, isObject } from '../core/json.ts';
import type { Remedies } from '../core/option-checks.ts';
import { noSuchOption, numberOption, respelt } from '../core/option-checks.ts';
import { usageError } from '../errors.ts';
import type { AnswerOptions, ThreadClient, ThreadOptions, TurnOptions } from './options.ts';
import { Toolbox } from './tools/toolbox.ts';
import type { TurnSettings } from './turn/scope.ts';

const TURN_DEFAULTS = ['tools', 'maxSteps', 'toolConcurrency', 'toolTimeoutMs'];
const THREAD_ONLY = ['chain', 'history', 'claim'];
const TURN_ONLY = ['signal', 'schema', 'mode', 'strict'];
const OWN_NAMES = [...TURN_DEFAULTS, ...THREAD_ONLY, ...TURN_ONLY, ...CALL_OPTIONS];

/** Request fields that are the thread's own business, and other names that can have no effect on one. */
const MISTAKES = [
  ...RENAMED_REMEDIES,
  ...CLIENT_ONLY_REMEDIES,
  ...Object.entries({
    input: 'Pass earlier items as `history`, and new ones to send().',
    messages: 'Pass earlier items as `history`, and new ones to send().',
    previous_response_id: 'Pass chain: true, and the thread keeps track of the id.',
    conversation: 'A thread keeps its own history. Pass the items as `history`.',
    maxCorrections: 'Use maxSteps, which bounds the corrections too.',
  }),
];

const THREAD_REMEDIES = new Map([...MISTAKES, ...TURN_ONLY.map((name) => [name, 'Pass it to send().'] as const)]);
const TURN_REMEDIES = new Map([...MISTAKES, ...THREAD_ONLY.map((name) => [name, 'Pass it to new Thread().'] as const)]);

/** The settings of a thread's turns. Throws a `usage` error for an option that cannot work. */
export function threadSettings(client: ThreadClient, options: ThreadOptions): TurnSettings {
  if (!client?.responder || !isObject(options as unknown)) {
    throw usageError('A thread takes a client or a socket, and options: new Thread(client, { model }).');
  }
  checkNames('A thread', options, THREAD_REMEDIES);
  const defaults = {
    responder: client.responder,
    params: {},
    toolbox: new Toolbox([]),
    maxSteps: 20,
    toolConcurrency: 8,
    toolTimeoutMs: Number.POSITIVE_INFINITY,
  };
  return layOver(defaults, options);
}

/** The settings of one turn. Throws a `usage` error for an option that cannot work. */
export function turnSettings(thread: TurnSettings, options: Partial<AnswerOptions> | undefined): TurnSettings {
  if (!options) return thread;
  checkLastArgument(options);
  checkNames('A turn', options, TURN_REMEDIES);
  if (options.schema === undefined && (options.mode !== undefined || options.strict !== undefined)) {
    throw usageError('mode and strict say how to ask for a typed answer. Pass its schema too, or leave them out.');
  }
  return layOver(thread, options);
}

/** Any other name is a request field, which a server may know even if we do not. */
function checkNames(owner: string, options: object, remedies: Remedies): void {
  for (const [name, value] of Object.entries(definedFields(options))) {
    const meant = respelt(name, OWN_NAMES);
    const remedy = remedies.get(name) ?? (meant && `Use ${meant}.`);
    if (remedy) throw noSuchOption(owner, name, remedy);
    if (name === 'stream' && !value)
      throw noSuchOption(owner, name, 'It always streams. For the whole answer, await final().');
  }
}

function layOver(base: TurnSettings, options: TurnOptions): TurnSettings {
  const given = Object.entries(definedFields(options));
  const callOptions = Object.fromEntries(given.filter(([name]) => CALL_OPTIONS.includes(name)));
  const fields = Object.fromEntries(given.filter(([name]) => !OWN_NAMES.includes(name)));
  checkParams(fields);
  const limit = (name: 'maxSteps' | 'toolConcurrency' | 'toolTimeoutMs'): number =>
    Math.floor(numberOption(name, options[name] ?? base[name], 1));
  return {
    responder: base.responder.with(callOptions),
    params: { ...base.params, ...copyData(fields) },
    toolbox: options.tools === undefined ? base.toolbox : new Toolbox(options.tools),
    maxSteps: limit('maxSteps'),
    toolConcurrency: limit('toolConcurrency'),
    toolTimeoutMs: limit('toolTimeoutMs'),
  };
}
