import { checkToolName, describeFunction } from '../../answer/function-tool.ts';
import { asObject, isObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { WithExtras } from '../../protocol/request.ts';
import type { ThreadClient, ThreadOptions } from '../options.ts';
import { schemaInput } from '../tools/call-input.ts';
import type { DefinedTool } from '../tools/define-tool.ts';
import type { Behaviour } from '../tools/named-tool.ts';
import type { ToolOptions } from '../tools/tool-options.ts';
import { SubAgentHandler } from './handler.ts';

/** A sub-agent. `App` is the `context` that it needs from its parent, and `Own` is the one that its tools get. */
export interface ThreadToolOptions<App = unknown, Own = App>
  extends Pick<
    ToolOptions<{ task: string }, string, App>,
    'name' | 'description' | 'needsApproval' | 'presentCall' | 'presentResult'
  > {
  /** What it sends its requests through. It need not be the parent's client. */
  client: ThreadClient;
  /** Its model, instructions and tools, as for `new Thread()`. The parent saves it and claims its decisions. */
  options: WithExtras<Omit<ThreadOptions<Own>, 'claim' | 'onCheckpoint'>>;
}

const OPTIONS = ['name', 'description', 'client', 'options', 'needsApproval', 'presentCall', 'presentResult'];
const PARAMETERS = {
  type: 'object',
  properties: {
    task: { type: 'string', description: 'The whole task. Whoever does it sees nothing else of this conversation.' },
  },
  required: ['task'],
  additionalProperties: false,
} as const;

/** Makes a tool that hands a task to a thread of its own, whose tools get the `context` in its `options`, and not the parent's. */
export function threadTool<App = unknown, Own = App>(
  given: ThreadToolOptions<App, Own> & { options: { context: Own } },
): DefinedTool<App>;
/**
 * Makes a tool that hands a task to a thread of its own, and returns that thread's answer. Each call gets a new thread.
 *
 * @example
 * const researcher = threadTool({
 *   name: 'research',
 *   description: 'Looks a question up in the handbook.',
 *   client,
 *   options: { model, instructions: 'Answer from the handbook alone.', tools: [search] },
 * });
 */
export function threadTool<App = unknown>(given: ThreadToolOptions<App>): DefinedTool<App>;
export function threadTool(given: ThreadToolOptions): DefinedTool {
  if (!isObject(given as unknown)) throw usageError('threadTool() takes an object, such as { name, client, options }.');
  checkOptionNames(given, { owner: 'threadTool()', known: OPTIONS });
  const { client, options, ...behaviour } = given;
  checkToolName(behaviour.name);
  const misplaced = ['claim', 'onCheckpoint'].find((name) => asObject(options)[name] !== undefined);
  if (misplaced) {
    throw usageError(
      `A sub-agent has no ${misplaced} of its own. Give it to the parent thread, which saves them both.`,
    );
  }
  const { definition, schema } = describeFunction({ ...behaviour, parameters: PARAMETERS });
  // Its functions only ever get a valid task, and the context of a thread that the compiler has checked against `App`.
  const tool = { definition, behaviour: behaviour as Behaviour, input: schemaInput(schema) };
  return { definition, handler: new SubAgentHandler(tool, client, options as ThreadOptions) };
}
