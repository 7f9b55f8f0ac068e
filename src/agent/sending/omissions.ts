import type { JsonObject } from '../../core/json.ts';
import { asObject, asObjects } from '../../core/json.ts';
import { callIdOf, isNamedCall, isNamedResult, nameOf } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { edited } from '../../protocol/replayable.ts';
import { aliasOf, MAX_CALL_ID_LENGTH, resultText } from '../history/calls.ts';
import type { Omission } from '../history/steps.ts';
import { describeItem, isPinned } from './item-text.ts';

const VALID_NAME = /^[\w-]{1,64}$/;
const MEDIA = new Map<unknown, string>([
  ['input_image', 'An image'],
  ['input_file', 'A file'],
  ['input_audio', 'A recording'],
  ['input_video_reference', 'A video'],
]);
const WITHHELD = '[This was left out, because the server rejected it.]';

/** The items of the step at `position`, made plainer. Reasoning and hosted items are left out by the replay itself. */
export function withOmissions(
  items: readonly InputItem[],
  omissions: readonly Omission[],
  position: number,
): readonly InputItem[] {
  if (omissions.length === 0) return items;
  const steps: [Omission, (item: InputItem) => InputItem][] = [
    ['media', withoutMedia],
    ['names', withValidNames(position)],
    ['content', withoutContent],
    ['calls', asMessage],
  ];
  const changes = steps.filter(([omission]) => omissions.includes(omission)).map(([, change]) => change);
  return items.map((item) => changes.reduce((changed, change) => change(changed), withoutFields(item, omissions)));
}

/** The images and files in a message or a result. */
export function mediaIn(item: InputItem): JsonObject[] {
  return asObjects(bodyOfItem(item)?.value).filter(({ type }) => MEDIA.has(type));
}

/** What an application's message or a tool's result says, and the field that holds it. */
function bodyOfItem(item: InputItem): { field: 'content' | 'output'; value: unknown } | undefined {
  if (isNamedResult(item)) return { field: 'output', value: item.output };
  return item.type === 'message' && item.role !== 'assistant' ? { field: 'content', value: item.content } : undefined;
}

function withoutMedia(item: InputItem): InputItem {
  const body = bodyOfItem(item);
  if (!Array.isArray(body?.value)) return item;
  const parts = body.value.map((part) => {
    const kind = MEDIA.get(asObject(part).type);
    return kind ? { type: 'input_text', text: `[${kind} was here, and has been left out.]` } : part;
  });
  // A server that takes no media in a result may take no parts there at all.
  return edited(item, { [body.field]: body.field === 'output' ? resultText(parts) : parts });
}

/** The model's instructions stay, since it must not go on without them. */
function withoutContent(item: InputItem): InputItem {
  const body = isPinned(item) ? undefined : bodyOfItem(item);
  return body ? edited(item, { [body.field]: WITHHELD }) : item;
}

/** A model can make up a name such as `depot.stock`, and a server can issue ids that another finds too long. */
function withValidNames(position: number): (item: InputItem) => InputItem {
  const aliases = new Map<string, string>();
  return (item) => {
    if (!isNamedCall(item) && !isNamedResult(item)) return item;
    const id = callIdOf(item);
    if (id.length > MAX_CALL_ID_LENGTH && !aliases.has(id)) aliases.set(id, aliasOf(id, position, aliases.size));
    const renamed = isNamedCall(item) &&
      !VALID_NAME.test(item.name) && {
        name:
          nameOf(item)
            .replace(/[^\w-]/g, '_')
            .slice(0, 64) || 'unnamed',
      };
    return edited(item, { ...renamed, call_id: aliases.get(id) ?? item.call_id });
  };
}

function asMessage(item: InputItem): InputItem {
  if (!isNamedCall(item) && !isNamedResult(item)) return item;
  return { type: 'message', role: isNamedCall(item) ? 'assistant' : 'user', content: describeItem(item) };
}

function withoutFields(item: InputItem, omissions: readonly Omission[]): InputItem {
  const prefix = `${item.type}.`;
  const fields = omissions
    .filter((omission) => omission.startsWith(prefix))
    .map((omission) => omission.slice(prefix.length));
  return fields.length > 0 ? edited(item, Object.fromEntries(fields.map((field) => [field, undefined]))) : item;
}
