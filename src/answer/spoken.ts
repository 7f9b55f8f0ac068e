import { answerMessages, joinMessages, outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { withoutThinking } from './think-tags.ts';

/** The same as `answerText()`, without the `<think>` block that each message can begin with. */
export function spokenAnswer(response: ModelResponse | undefined): string {
  const messages = response ? answerMessages(response) : [];
  return joinMessages(messages.map((message) => withoutThinking(outputText([message]))));
}
