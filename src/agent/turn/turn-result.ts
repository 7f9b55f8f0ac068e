import { refusalOf } from '../../answer/read.ts';
import type { TurnStatus } from '../../core/turn-status.ts';
import { answerText } from '../../protocol/output.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
import type { PendingCall } from '../events.ts';

/** The end of a turn that did not fail. */
export interface TurnResult {
  /** How it ended. */
  status: TurnStatus;
  /** The text of its last response, without commentary. */
  text: string;
  /** The model's explanation, if it declined to answer. */
  refusal?: string;
  /** The tokens of all its responses together; `undefined` if the server reported none. */
  usage: Usage | undefined;
  /** The calls that wait for `decide()`. */
  pending: PendingCall[];
  /** Its responses, in order. */
  responses: ModelResponse[];
}

/** The end of a turn with a schema. Only a `completed` one has a value. */
export type ParsedTurnResult<T> = TurnResult &
  (
    | { status: 'completed'; output_parsed: T }
    | { status: 'awaiting_approval' | 'max_steps' | 'stopped'; output_parsed?: undefined }
  );

/** A turn's result, with what its last response said and any typed answer. */
export function turnResult(ending: Omit<TurnResult, 'text' | 'refusal'>, answer?: { value: unknown }): TurnResult {
  const last = ending.responses.at(-1);
  const refusal = last && refusalOf(last);
  return {
    ...ending,
    text: last ? answerText(last) : '',
    ...(refusal !== undefined && { refusal }),
    ...(answer && { output_parsed: answer.value }),
  };
}
