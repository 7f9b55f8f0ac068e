import * as z from 'zod/mini';
import type { Annotation, Logprob, OutputPart, ReasoningText, SummaryText, UnknownPart } from '../content.ts';
import {
  essential,
  essentialString,
  filledIn,
  listOf,
  optional,
  optionalNumber,
  optionalString,
  type Shape,
  type Shapes,
  typedList,
} from './fields.ts';

export function logprobs(): z.ZodMiniType<Logprob[] | undefined> {
  // There is one of these per token, so the lists inside it are not walked.
  const logprob = z.object({
    token: z.string(),
    logprob: z.number(),
    bytes: optional(z.custom<number[]>(Array.isArray)),
    top_logprobs: optional(z.custom<Logprob[]>(Array.isArray)),
  } satisfies Shape<Logprob>);
  return optional(listOf(logprob));
}

const plainText = () => ({ text: z.string() });

export const partShapes: Shapes<Exclude<OutputPart, UnknownPart> | SummaryText | ReasoningText> = {
  // LiteLLM leaves the text out beside a call. Whether that is an answer is judged with the whole output in view.
  output_text: () => ({
    text: essential(filledIn(z.string()), 'a string'),
    annotations: optional(typedList()),
    logprobs: logprobs(),
  }),
  refusal: () => ({ refusal: essentialString() }),
  summary_text: plainText,
  reasoning_text: plainText,
};

const span = () => ({ start_index: optionalNumber(), end_index: optionalNumber() });
const file = () => ({ file_id: z.string(), filename: optionalString() });

export const annotationShapes: Shapes<Exclude<Annotation, UnknownPart>> = {
  url_citation: () => ({ ...span(), url: z.string(), title: optionalString() }),
  file_citation: () => ({ ...file(), index: optionalNumber() }),
  container_file_citation: () => ({ ...file(), ...span(), container_id: z.string() }),
  file_path: () => ({ file_id: z.string(), index: optionalNumber() }),
};
