import { checkParams } from '../client/call/mistakes.ts';
import {
  CALL_OPTIONS,
  CLIENT_ONLY_REMEDIES,
  checkLastArgument,
  RENAMED_REMEDIES,
} from '../client/settings/option-names.ts';
import { copyData, definedFields, isObject } from '../core/json.ts';
import type { Remedies } from '../core/option-checks.ts';
import { checkOptionNames, noSuchOption, numberOption, respelt } from '../core/option-checks.ts';
import { usageError } from '../errors.ts';
import type { Schema } from '../schema/types.ts';
import type { AnswerOptions, StepChanges, ThreadClient, ThreadOptions, TurnOptions } from './options.ts';
import { Toolbox } from './tools/toolbox.ts';
import type { TurnSettings } from './turn/scope.ts';
import type { CompactionOptions } from './window/compactor.ts';

const CALLBACKS = ['prepareStep', 'onCheckpoint'] as const;
const WHOLE_TURN = [
  'maxSteps',
  'toolConcurrency',
  'toolTimeoutMs',
  'maxResultLength',
  'compaction',
  'context',
  ...CALLBACKS,
];
const THREAD_ONLY = ['chain', 'history', 'claim'];
const TURN_ONLY = ['signal', 'messageKey', 'schema', 'mode', 'strict'];
const OWN_NAMES = ['tools', ...WHOLE_TURN, ...THREAD_ONLY, ...TURN_ONLY, ...CALL_OPTIONS];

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

const STEP_REMEDIES = new Map([
  ...TURN_REMEDIES,
  ...[...WHOLE_TURN, ...TURN_ONLY].map((name) => [name, 'It holds for a whole turn. Pass it to send().'] as const),
]);

/** The settings of a thread's turns. Throws a `usage` error for an option that cannot work. */
export function threadSettings<App>(client: ThreadClient, options: ThreadOptions<App>): TurnSettings {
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
    maxResultLength: Number.POSITIVE_INFINITY,
    compaction: {},
    context: undefined,
  };
  return layOver(defaults, options);
}

/** The settings of one turn. Throws a `usage` error for an option that cannot work. */
export function turnSettings<App>(
  thread: TurnSettings,
  options: Partial<AnswerOptions<Schema, App>> | undefined,
): TurnSettings {
  if (!options) return thread;
  checkLastArgument(options);
  checkNames('A turn', options, TURN_REMEDIES);
  if (options.schema === undefined && (options.mode !== undefined || options.strict !== undefined)) {
    throw usageError('mode and strict say how to ask for a typed answer. Pass its schema too, or leave them out.');
  }
  return layOver(thread, options);
}

/** The settings of one step, from what `prepareStep` returned. */
export function stepSettings(turn: TurnSettings, changes: StepChanges): TurnSettings {
  if (!isObject(changes as unknown))
    throw usageError('prepareStep must return an object, such as { model } or { stop: true }, or nothing.');
  const { stop: _, ...options } = changes;
  checkNames('A step', options, STEP_REMEDIES);
  return layOver(turn, options);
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

function layOver<App>(base: TurnSettings, options: TurnOptions<App>): TurnSettings {
  const given = Object.entries(definedFields(options));
  const callOptions = Object.fromEntries(given.filter(([name]) => CALL_OPTIONS.includes(name)));
  const fields = Object.fromEntries(given.filter(([name]) => !OWN_NAMES.includes(name)));
  checkParams(fields);
  const notCallable = CALLBACKS.find((name) => options[name] !== undefined && typeof options[name] !== 'function');
  if (notCallable) throw usageError(`${notCallable} must be a function.`);
  const limit = (name: 'maxSteps' | 'toolConcurrency' | 'toolTimeoutMs' | 'maxResultLength'): number =>
    Math.floor(numberOption(name, options[name] ?? base[name], 1));
  return {
    responder: base.responder.with(callOptions),
    params: { ...base.params, ...copyData(fields) },
    toolbox: options.tools === undefined ? base.toolbox : new Toolbox(options.tools),
    maxSteps: limit('maxSteps'),
    toolConcurrency: limit('toolConcurrency'),
    toolTimeoutMs: limit('toolTimeoutMs'),
    maxResultLength: limit('maxResultLength'),
    compaction: options.compaction === undefined ? base.compaction : checkCompaction(options.compaction),
    context: options.context === undefined ? base.context : options.context,
  };
}

function checkCompaction(compaction: CompactionOptions | false): CompactionOptions | false {
  if (compaction === false) return compaction;
  if (!isObject(compaction as unknown))
    throw usageError('compaction must be { atTokens, instructions }, or false. It is on by default.');
  checkOptionNames(compaction, { owner: 'compaction', known: ['atTokens', 'instructions'] });
  if (compaction.atTokens !== undefined) numberOption('compaction.atTokens', compaction.atTokens, 1);
  return { ...compaction };
}
