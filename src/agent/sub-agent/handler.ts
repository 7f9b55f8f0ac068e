import { spokenAnswer } from '../../answer/spoken.ts';
import { asObject } from '../../core/json.ts';
import { ToolError } from '../../core/tool-error.ts';
import type { TurnStatus } from '../../core/turn-status.ts';
import type { FunctionTool } from '../../protocol/tools.ts';
import { isToolEvent } from '../events.ts';
import { remainsOf } from '../history/inner-calls.ts';
import type { ThreadClient, ThreadOptions } from '../options.ts';
import { threadSettings } from '../settings.ts';
import { Thread } from '../thread.ts';
import type { CallInput } from '../tools/call-input.ts';
import type { Done, Failure, Handlers, Host, ToolContext, Waiting } from '../tools/handler.ts';
import { thrownBy } from '../tools/handler.ts';
import { type Behaviour, NamedToolHandler } from '../tools/named-tool.ts';
import { toolOutput } from '../tools/tool-output.ts';
import type { TurnResult } from '../turn/turn-result.ts';
import { progressReader } from './progress.ts';

/** Without the second sentence, a model would ask for the same work again. */
const FAILED_MIDWAY = 'The tool failed. It had made calls of its own by then, and what they did stands.';

/** Runs each call in a thread of its own. */
export class SubAgentHandler extends NamedToolHandler {
  readonly innerTools: Handlers;
  readonly #client: ThreadClient;
  readonly #options: ThreadOptions;

  /** Throws a `usage` error for a thread's option that cannot work. */
  constructor(
    tool: { definition: FunctionTool; behaviour: Behaviour; input: CallInput },
    client: ThreadClient,
    options: ThreadOptions,
  ) {
    super(tool.definition, { ...tool.behaviour, privateProgress: true }, tool.input);
    this.innerTools = threadSettings(client, options).toolbox;
    this.#client = client;
    this.#options = { ...options };
  }

  protected override async run(args: unknown, call: ToolContext, host: Host): Promise<Done | Failure | Waiting> {
    const [thread, history] = Thread.within(host, this.#client, this.#options);
    const { resume } = host;
    const asked = new Set(resume?.subAgent.asked);
    const options = { signal: call.signal, context: this.#options.context ?? call.context };
    const turn = resume ? thread.decide(resume.decision, options) : thread.send(String(asObject(args).task), options);
    const progressOf = progressReader();
    let result: TurnResult | undefined;
    try {
      for await (const event of turn) {
        // The user has seen these calls among the parent's, and expects their results there too.
        if (isToolEvent(event) && event.type !== 'tool.progress' && asked.has(event.key)) host.show(event);
        const progress = progressOf(event);
        if (progress) call.progress(progress);
      }
      result = await turn.final();
    } catch (error) {
      const hasMadeCalls = history.steps.some((step) => step.type === 'response' && step.calls.length > 0);
      if (!hasMadeCalls) throw error;
      return thrownBy(this.definitions[0].name, error, FAILED_MIDWAY);
    } finally {
      await turn.settled;
      if (resume && result?.status !== 'awaiting_approval') host.keep(remainsOf({ history, asked: [...asked] }));
    }
    if (result.status !== 'awaiting_approval') return { state: 'done', output: toolOutput(answerOf(result)) };

    const added = result.pending.filter(({ key }) => !asked.has(key));
    host.keep({ history, asked: [...asked, ...added.map(({ key }) => key)] });
    for (const { arguments: _, ...card } of added) host.show({ type: 'tool.call', ...card });
    return { state: 'waiting' };
  }
}

const UNFINISHED: Partial<Record<TurnStatus, string>> = {
  incomplete: 'was cut off',
  max_steps: 'used all of its steps',
};

/** Half an answer would read like a whole one, so the parent's model is told when the work was not finished. */
function answerOf({ status, responses, refusal }: TurnResult): string {
  const text = spokenAnswer(responses.at(-1));
  if (refusal !== undefined) throw new ToolError(`The sub-agent declined the task. ${refusal}`);
  if (status === 'completed') return text || 'The sub-agent finished, and said nothing.';
  const why = UNFINISHED[status] ?? 'was stopped';
  throw new ToolError(`The sub-agent ${why} before it had finished.${text && ` Its last words were: ${text}`}`);
}
