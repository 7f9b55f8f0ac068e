import { planAnswer } from '../answer/plan.ts';
import { callbackError } from '../errors.ts';
import type { AnswerOptions, StepChanges } from './options.ts';
import { stepSettings } from './settings.ts';
import { inDeclaredForms } from './tools/tool-choice.ts';
import type { StepSetup } from './turn/run-turn.ts';
import type { TurnSettings } from './turn/scope.ts';

type Typing = Partial<Pick<AnswerOptions, 'schema' | 'mode' | 'strict'>>;

/** The request that these settings make, with the tools and any request for a typed answer. */
export function stepSetup(settings: TurnSettings, { schema, mode, strict }: Typing): StepSetup {
  const { definitions: tools } = settings.toolbox;
  const { tool_choice: choice } = settings.params;
  const chosen = choice && { tool_choice: inDeclaredForms(choice, settings.toolbox) };
  const params = tools.length > 0 ? { ...settings.params, ...chosen, tools } : settings.params;
  const answer = schema === undefined ? undefined : planAnswer(params, { schema, mode, strict });
  return { settings, params: answer?.params ?? params, answer };
}

/** Asks the application's `prepareStep`, and lays its answer over the turn's own setup. */
export async function preparedStep(ask: () => unknown, usual: StepSetup, typing: Typing): Promise<StepSetup | 'stop'> {
  let changes: StepChanges | undefined;
  try {
    // What it returns is checked below.
    changes = (await ask()) as StepChanges | undefined;
  } catch (thrown) {
    throw callbackError('prepareStep', thrown);
  }
  if (changes == null) return usual;
  if (changes.stop) return 'stop';
  return { ...stepSetup(stepSettings(usual.settings, changes), typing), ownsChoice: changes.tool_choice !== undefined };
}
