import type { Annotation } from '../content.ts';
import type { EventOf, KnownEvent, StreamErrorEvent } from '../events.ts';
import type { OutputItem, ShellOutput } from '../items.ts';
import type { WireResponse } from '../response.ts';
import { logprobs } from './content.ts';
import {
  aNumber,
  anObject,
  aString,
  essential,
  essentialIfPresent,
  essentialString,
  filledIn,
  isTyped,
  listOf,
  matching,
  objectOf,
  optionalNumber,
  optionalString,
  type Shape,
  type Shapes,
} from './fields.ts';

const index = () => filledIn(aNumber());
const event = () => ({ sequence_number: optionalNumber() });
const item = () => ({ ...event(), output_index: index(), item_id: optionalString() });
const content = () => ({ ...item(), content_index: index() });
const summary = () => ({ ...item(), summary_index: index() });
const command = () => ({ ...item(), command_index: index() });
const delta = () => ({ delta: essentialString(), obfuscation: optionalString() });

const lifecycle = () => ({ ...event(), response: essential(anObject<WireResponse>(), 'an object') });
const outputItem = () => ({ ...item(), item: essential(matching<OutputItem>(isTyped), 'an object with a type') });
const contentPart = (): Shape<EventOf<'response.content_part.added'>> => ({
  ...content(),
  part: essential(anObject(), 'an object'),
});
const summaryPart = (): Shape<EventOf<'response.reasoning_summary_part.added'>> => ({
  ...summary(),
  part: essential(anObject(), 'an object'),
  status: optionalString(),
});
const itemDelta = () => ({ ...item(), ...delta() });
const contentDelta = () => ({ ...content(), ...delta() });
const textDelta = () => ({ ...contentDelta(), logprobs: logprobs() });
const audioDelta = () => ({ ...event(), ...delta() });
const contentDone = () => ({ ...content(), text: essentialString() });
const argumentsDone = () => ({ ...item(), arguments: essentialString() });

/** An `error` event has no shape: however it is written, the failure that it reports is what matters. */
export const eventShapes: Shapes<Exclude<KnownEvent, StreamErrorEvent>> = {
  'response.created': lifecycle,
  'response.queued': lifecycle,
  'response.in_progress': lifecycle,
  'response.completed': lifecycle,
  'response.incomplete': lifecycle,
  'response.failed': lifecycle,
  'response.output_item.added': outputItem,
  'response.output_item.done': outputItem,
  'response.content_part.added': contentPart,
  'response.content_part.done': contentPart,
  'response.output_text.delta': textDelta,
  'response.output_text.done': () => ({
    ...content(),
    // Beside a call, a server may write null for no text.
    text: essentialIfPresent(aString(), 'a string'),
    logprobs: logprobs(),
  }),
  'response.output_text.annotation.added': () => ({
    ...content(),
    annotation_index: index(),
    annotation: filledIn(matching<Annotation>(isTyped)),
  }),
  'response.refusal.delta': contentDelta,
  'response.refusal.done': () => ({ ...content(), refusal: essentialString() }),
  'response.reasoning_text.delta': contentDelta,
  'response.reasoning_text.done': contentDone,
  'response.reasoning_summary_part.added': summaryPart,
  'response.reasoning_summary_part.done': summaryPart,
  'response.reasoning_summary_text.delta': () => ({ ...summary(), ...delta() }),
  'response.reasoning_summary_text.done': () => ({ ...summary(), text: essentialString() }),
  'response.function_call_arguments.delta': itemDelta,
  'response.function_call_arguments.done': () => ({ ...argumentsDone(), name: optionalString() }),
  'response.custom_tool_call_input.delta': itemDelta,
  'response.custom_tool_call_input.done': () => ({ ...item(), input: essentialString() }),
  'response.mcp_call_arguments.delta': itemDelta,
  'response.mcp_call_arguments.done': argumentsDone,
  'response.code_interpreter_call_code.delta': itemDelta,
  'response.code_interpreter_call_code.done': () => ({ ...item(), code: essentialString() }),
  'response.shell_call_command.added': () => ({ ...command(), command: essentialIfPresent(aString(), 'a string') }),
  'response.shell_call_command.delta': () => ({ ...command(), ...delta() }),
  'response.shell_call_command.done': () => ({ ...command(), command: essentialString() }),
  'response.shell_call_output_content.delta': () => ({
    ...command(),
    delta: essential(objectOf({ stdout: optionalString(), stderr: optionalString() }), 'an object of strings'),
  }),
  'response.shell_call_output_content.done': () => ({
    ...command(),
    output: essential(listOf(anObject<ShellOutput>()), 'a list of objects'),
  }),
  'response.web_search_call.in_progress': item,
  'response.web_search_call.searching': item,
  'response.web_search_call.completed': item,
  'response.file_search_call.in_progress': item,
  'response.file_search_call.searching': item,
  'response.file_search_call.completed': item,
  'response.code_interpreter_call.in_progress': item,
  'response.code_interpreter_call.interpreting': item,
  'response.code_interpreter_call.completed': item,
  'response.image_generation_call.in_progress': item,
  'response.image_generation_call.generating': item,
  'response.image_generation_call.completed': item,
  'response.mcp_call.in_progress': item,
  'response.mcp_call.completed': item,
  'response.mcp_call.failed': item,
  'response.mcp_list_tools.in_progress': item,
  'response.mcp_list_tools.completed': item,
  'response.mcp_list_tools.failed': item,
  'response.compaction.compacting': item,
  'response.image_generation_call.partial_image': () => ({
    ...item(),
    partial_image_b64: aString(),
    partial_image_index: aNumber(),
    output_format: optionalString(),
    background: optionalString(),
    quality: optionalString(),
    size: optionalString(),
  }),
  'response.audio.delta': audioDelta,
  'response.audio.done': event,
  'response.audio.transcript.delta': audioDelta,
  'response.audio.transcript.done': event,
  keepalive: event,
};

/** Events outside the published list that still end up in the response, and so need the same checks. */
export const unlistedEventShapes = {
  'response.done': lifecycle,
  'response.cancelled': lifecycle,
  'response.content_part.delta': textDelta,
  'response.reasoning.delta': contentDelta,
  'response.reasoning.done': contentDone,
  'response.reasoning_part.added': contentPart,
  'response.reasoning_part.done': contentPart,
  'response.apply_patch_call_operation_diff.delta': itemDelta,
  'response.apply_patch_call_operation_diff.done': () => ({ ...item(), diff: essentialString() }),
};
