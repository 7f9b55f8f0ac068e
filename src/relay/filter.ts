import { isObject, type JsonObject } from '../core/json.ts';
import { eventShapes, unlistedEventShapes } from '../protocol/schemas/events.ts';
import {
  BLANKS,
  EVENT_PAYLOADS,
  type Fields,
  OUTLINE,
  RESPONSE,
  type Rule,
  WHOLE,
  WITHHELD_EVENT_FIELDS,
  WITHHELD_EVENTS,
} from './allowed.ts';
import { ReasoningGate } from './reasoning.ts';

const eventFields = new Map<string, Fields>();

/** Copies out of events what a browser may see. Whatever no rule names stays behind. */
export class Filter {
  readonly #included: ReadonlySet<string>;
  readonly #reasoning: ReasoningGate;

  constructor(include: readonly string[], summaryRequested: () => boolean) {
    this.#included = new Set(include.map((name) => name.trim()));
    this.#reasoning = new ReasoningGate(this.#included, summaryRequested);
  }

  /** The event as it may be sent, if at all. */
  event(event: { type: string }): { type: string } | undefined {
    const { type } = event;
    if (!this.#reasoning.admits(event)) return undefined;
    const fields = fieldsOfEvent(type);
    if (fields) return { type, ...this.#pick(event, fields, type) };
    const whole = { ...event, sequence_number: undefined };
    return this.#included.has(type) ? whole : undefined;
  }

  /** `owner` is the name by which `include` knows the object, if it has one. */
  #pick(source: object, fields: Fields, owner?: string): JsonObject {
    const picked: JsonObject = {};
    for (const [name, value] of Object.entries(source)) {
      const included = owner !== undefined && this.#included.size > 0 && this.#included.has(`${owner}.${name}`);
      const rule = included ? WHOLE : own(fields, name);
      const kept = rule && this.#apply(rule, value);
      if (kept !== undefined) picked[name] = kept;
    }
    return picked;
  }

  #apply(rule: Rule, value: unknown): unknown {
    if (rule === WHOLE || value === null) return value;
    if (!Array.isArray(value)) return this.#applyToOne(rule, value);
    return value.map((member) => this.#applyToOne(rule, member)).filter((member) => member !== undefined);
  }

  #applyToOne(rule: Exclude<Rule, typeof WHOLE>, value: unknown): unknown {
    if (rule === true) return typeof value === 'object' ? undefined : value;
    if (!isObject(value)) return undefined;
    if ('fields' in rule) return this.#pick(value, rule.fields, rule.fields === RESPONSE ? 'response' : undefined);
    const type = typeof value.type === 'string' ? value.type : '';
    if (this.#included.has(type)) return value;
    const fields = type === 'reasoning' && !this.#reasoning.opens('summary') ? {} : own(rule.byType, type);
    return { ...own(BLANKS, type), ...this.#pick(value, { ...OUTLINE, ...fields }, type) };
  }
}

/** A known event keeps the fields that the protocol gives its type. */
function fieldsOfEvent(type: string): Fields | undefined {
  let fields = eventFields.get(type);
  if (fields) return fields;
  const shape = own<() => object>(eventShapes, type) ?? own<() => object>(unlistedEventShapes, type);
  if (!shape || WITHHELD_EVENTS.has(type)) return undefined;
  const names = Object.keys(shape()).filter((name) => !WITHHELD_EVENT_FIELDS.has(name));
  fields = Object.fromEntries(names.map((name) => [name, EVENT_PAYLOADS[name] ?? true]));
  eventFields.set(type, fields);
  return fields;
}

/** The key is a server's text, and `constructor` must find nothing. */
function own<Value>(table: Readonly<Record<string, Value>>, key: string): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
