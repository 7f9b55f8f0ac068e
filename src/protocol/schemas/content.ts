import type { Annotation, Logprob, OutputPart, ReasoningText, SummaryText, UnknownPart } from '../content.ts';
import {
  aNumber,
  aString,
  essential,
  essentialString,
  filledIn,
  listOf,
  matching,
  objectOf,
  optional,
  optionalNumber,
  optionalString,
  type Rule,
  type Shape,
  type Shapes,
  typedList,
} from './fields.ts';

export function logprobs(): Rule<Logprob[] | undefined> {
  // There is one of these per token, so the lists inside it are not walked.
  const logprob = objectOf({
    token: aString(),
    logprob: aNumber(),
    bytes: optional(matching<number[]>(Array.isArray)),
    top_logprobs: optional(matching<Logprob[]>(Array.isArray)),
  } satisfies Shape<Logprob>);
  return optional(listOf(logprob));
}

const plainText = () => ({ text: aString() });

export const partShapes: Shapes<Exclude<OutputPart, UnknownPart> | SummaryText | ReasoningText> = {
  // LiteLLM leaves the text out beside a call. Whether that is an answer is judged with the whole output in view.
  output_text: () => ({
    text: essential(filledIn(aString()), 'a string'),
    annotations: optional(typedList()),
    logprobs: logprobs(),
  }),
  refusal: () => ({ refusal: essentialString() }),
  summary_text: plainText,
  reasoning_text: plainText,
};

const span = () => ({ start_index: optionalNumber(), end_index: optionalNumber() });
const file = () => ({ file_id: aString(), filename: optionalString() });

export const annotationShapes: Shapes<Exclude<Annotation, UnknownPart>> = {
  url_citation: () => ({ ...span(), url: aString(), title: optionalString() }),
  file_citation: () => ({ ...file(), index: optionalNumber() }),
  container_file_citation: () => ({ ...file(), ...span(), container_id: aString() }),
  file_path: () => ({ file_id: aString(), index: optionalNumber() }),
};
