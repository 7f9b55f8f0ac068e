import * as z from 'zod/mini';
import { asList, isObject, type JsonObject } from '../core/json.ts';
import type { WarningHandler } from '../core/warning.ts';
import { ResponsesError } from '../errors.ts';
import { annotationShapes, partShapes } from './schemas/content.ts';
import { eventShapes, unlistedEventShapes } from './schemas/events.ts';
import { isTyped, needOf } from './schemas/fields.ts';
import { itemShapes } from './schemas/items.ts';
import { quickTestOf } from './schemas/quick-test.ts';
import { responseShape } from './schemas/response.ts';

type ShapeBuilder = () => z.core.$ZodShape;
type ShapeTable = Record<string, ShapeBuilder>;

interface Check {
  schema: z.ZodMiniObject;
  fits(value: unknown): boolean;
}

/** What every step of one check needs to know. */
interface Scope {
  /** The thing being checked, as a message names it. */
  subject: string;
  /** Whether fields may be missing because the server has not got to them. */
  unfinished: boolean;
  onWarning: WarningHandler | undefined;
}

const UNFINISHED = /(^|\.)(added|created|queued|in_progress|failed|cancelled)$/;

// It holds known types only, so a server cannot make it grow.
const checks = new Map<ShapeBuilder, Check>();

/**
 * Throws a `protocol` error if a part of the event that the answer is made of is malformed, and warns of any other
 * field of an unexpected type. Unknown events, items and fields pass. The event is never changed.
 */
export function checkEvent(event: JsonObject & { type: string }, onWarning?: WarningHandler): void {
  const check = lookUp(eventShapes, event.type) ?? lookUp(unlistedEventShapes, event.type);
  if (!check) return;
  const scope = { subject: `a ${event.type} event`, unfinished: UNFINISHED.test(event.type), onWarning };
  checkFields(check, event, '', scope);
  const { shape } = check.schema;
  if (shape.response && isObject(event.response)) checkResponseAt(event.response, 'response.', scope);
  if (shape.item) checkItem(event.item, 'item.', scope);
  if (shape.part) checkPart(event.part, 'part.', scope);
  if (shape.annotation) checkByType(annotationShapes, event.annotation, 'annotation.', scope);
}

/** Does for a whole response what `checkEvent` does for an event. */
export function checkResponse(response: JsonObject, onWarning?: WarningHandler): void {
  const unfinished = typeof response.status === 'string' && UNFINISHED.test(response.status);
  checkResponseAt(response, '', { subject: 'a response', unfinished, onWarning });
}

/** Compacted history repeats the caller's own messages, which are no part of an answer and can be plain strings. */
export function isCallersMessage({ type, role }: JsonObject): boolean {
  return type === 'message' && (role === 'user' || role === 'system' || role === 'developer');
}

/** The error for a field that the answer is made of. */
export function malformedError(subject: string, field: string, expected: string): ResponsesError {
  return new ResponsesError(
    `The server sent ${subject} whose "${field}" is not ${expected}. ` +
      'Check that the server, and any proxy in front of it, speaks the Responses API.',
    { kind: 'protocol' },
  );
}

function checkResponseAt(response: JsonObject, path: string, scope: Scope): void {
  checkFields(checkOf(responseShape), response, path, scope);
  for (const item of asList(response.output)) checkItem(item, `${path}output[].`, scope);
}

function checkItem(item: unknown, path: string, scope: Scope): void {
  if (!isTyped(item) || isCallersMessage(item)) return;
  checkByType(itemShapes, item, path, scope);
  if (item.type !== 'message' && item.type !== 'reasoning') return;
  for (const part of asList(item.content)) checkPart(part, `${path}content[].`, scope);
  for (const part of asList(item.summary)) checkPart(part, `${path}summary[].`, scope);
}

function checkPart(part: unknown, path: string, scope: Scope): void {
  if (!isTyped(part)) return;
  checkByType(partShapes, part, path, scope);
  if (part.type !== 'output_text') return;
  for (const annotation of asList(part.annotations)) {
    checkByType(annotationShapes, annotation, `${path}annotations[].`, scope);
  }
}

function checkByType(table: ShapeTable, value: unknown, path: string, scope: Scope): void {
  if (!isTyped(value)) return;
  const check = lookUp(table, value.type);
  if (check) checkFields(check, value, path, scope);
}

function checkFields({ schema, fits }: Check, value: JsonObject, path: string, scope: Scope): void {
  if (!fits(value)) report(schema, value, path, scope);
}

function report(schema: z.ZodMiniObject, value: JsonObject, path: string, scope: Scope): void {
  for (const issue of z.safeParse(schema, value, { reportInput: true }).error?.issues ?? []) {
    const absent = issue.input === undefined || issue.input === null;
    // What an event itself carries is due at once; only what is inside an item, part or response can come later.
    if (absent && scope.unfinished && path !== '') continue;

    const field = String(issue.path[0]);
    const need = needOf(schema.shape[field]);
    if (need && !need.tolerates(issue.input)) throw malformedError(scope.subject, path + field, need.expected);
    scope.onWarning?.({
      code: 'unexpected_field',
      message:
        `The server sent ${scope.subject} whose "${path}${issue.path.join('.')}" is missing or of an unexpected type. ` +
        'It is kept as sent, so check it before you use it.',
    });
  }
}

function lookUp(table: ShapeTable, type: string): Check | undefined {
  const builder = Object.hasOwn(table, type) ? table[type] : undefined;
  return builder && checkOf(builder);
}

function checkOf(builder: ShapeBuilder): Check {
  let check = checks.get(builder);
  if (!check) {
    const schema = z.object(builder());
    check = { schema, fits: quickTestOf(schema) };
    checks.set(builder, check);
  }
  return check;
}
