import { asList, isObject, type JsonObject } from '../core/json.ts';
import type { WarningHandler } from '../core/warning.ts';
import { ResponsesError } from '../errors.ts';
import { annotationShapes, partShapes } from './schemas/content.ts';
import { eventShapes, unlistedEventShapes } from './schemas/events.ts';
import { isTyped, objectOf, type Rule } from './schemas/fields.ts';
import { itemShapes } from './schemas/items.ts';
import { responseShape } from './schemas/response.ts';

type ShapeBuilder = () => Record<string, Rule>;
type ShapeTable = Record<string, ShapeBuilder>;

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
const rules = new Map<ShapeBuilder, Rule>();

/**
 * Throws a `protocol` error if a part of the event that the answer is made of is malformed, and warns of any other
 * field of an unexpected type. Unknown events, items and fields pass. The event is never changed.
 */
export function checkEvent(event: JsonObject & { type: string }, onWarning?: WarningHandler): void {
  const rule = lookUp(eventShapes, event.type) ?? lookUp(unlistedEventShapes, event.type);
  if (!rule) return;
  const scope = { subject: `a ${event.type} event`, unfinished: UNFINISHED.test(event.type), onWarning };
  checkFields(rule, event, '', scope);
  const { fields: shape = {} } = rule;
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
  checkFields(ruleOf(responseShape), response, path, scope);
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
  const rule = lookUp(table, value.type);
  if (rule) checkFields(rule, value, path, scope);
}

function checkFields(rule: Rule, value: JsonObject, path: string, scope: Scope): void {
  if (rule.fits(value as unknown)) return;
  for (const [name, field] of Object.entries(rule.fields ?? {})) {
    for (const misfit of misfitsIn(field, value[name], path + name)) {
      // What an event itself carries is due at once; only what is inside an item, part or response can come later.
      if (misfit.value == null && scope.unfinished && path !== '') continue;
      const { need } = field;
      if (need && !need.tolerates(misfit.value)) throw malformedError(scope.subject, path + name, need.expected);
      scope.onWarning?.({
        code: 'unexpected_field',
        message:
          `The server sent ${scope.subject} whose "${misfit.path}" is missing or of an unexpected type. ` +
          'It is kept as sent, so check it before you use it.',
      });
    }
  }
}

/** The innermost values that break a rule. */
function misfitsIn({ fits, fields }: Rule, value: unknown, path: string): { path: string; value: unknown }[] {
  if (fields && isObject(value))
    return Object.entries(fields).flatMap(([name, field]) => misfitsIn(field, value[name], `${path}.${name}`));
  return fits(value) ? [] : [{ path, value }];
}

function lookUp(table: ShapeTable, type: string): Rule | undefined {
  const builder = Object.hasOwn(table, type) ? table[type] : undefined;
  return builder && ruleOf(builder);
}

function ruleOf(builder: ShapeBuilder): Rule {
  const rule = rules.get(builder) ?? objectOf(builder());
  rules.set(builder, rule);
  return rule;
}
