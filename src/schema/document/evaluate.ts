// Validators try each option of a union afresh, so a recursive one doubles their time with each level of the value.
// That holds for Ajv too, which also needs `eval`. This walk judges each part of a value once for each `$ref`.
import { asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { type Fault, faultsOf } from './assertions.ts';
import { matchesPattern } from './patterns.ts';
import { closest, type Key, type Verdict, withParts } from './verdict.ts';
import { resolveReference } from './walk.ts';

/** Nothing more is ever asked about a scalar that fits, so one verdict serves for all, and a large value keeps few. */
const FITTING_SCALAR: Verdict = { schema: {}, valid: true, faults: [], parts: [], members: [] };

/** Judges `value` by a schema of 2020-12 or draft 7, whose references point into `document`. */
export function evaluate(value: unknown, schema: unknown, document = asObject(schema)): Verdict {
  return new Evaluation(document).judge(value, schema);
}

class Evaluation {
  readonly #document: JsonObject;
  readonly #references = new Map<string, { target: unknown; verdicts: Map<unknown, Verdict> }>();

  constructor(document: JsonObject) {
    this.#document = document;
  }

  judge(value: unknown, given: unknown): Verdict {
    const schema = asObject(given);
    const faults = given === false ? [fault('false', 'Not allowed here.')] : faultsOf(value, schema);
    const verdict: Verdict = { schema, valid: true, faults, parts: [], members: [] };
    this.#judgeParts(value, verdict);
    if (Array.isArray(value)) this.#judgeItems(value, verdict);
    else if (isObject(value)) this.#judgeProperties(value, verdict);
    verdict.valid = faults.length === 0 && verdict.parts.every(isValid) && verdict.members.every(([, of]) => of.valid);
    return verdict.valid && (typeof value !== 'object' || value === null) ? FITTING_SCALAR : verdict;
  }

  #follow(value: unknown, pointer: string): Verdict {
    const reference = this.#references.get(pointer) ?? {
      target: resolveReference(this.#document, pointer),
      verdicts: new Map<unknown, Verdict>(),
    };
    this.#references.set(pointer, reference);
    const verdict = reference.verdicts.get(value) ?? this.judge(value, reference.target);
    reference.verdicts.set(value, verdict);
    return verdict;
  }

  #judgeParts(value: unknown, verdict: Verdict): void {
    const { schema, faults, parts } = verdict;
    const judge = (part: unknown): Verdict => this.judge(value, part);
    if (typeof schema.$ref === 'string') parts.push(this.#follow(value, schema.$ref));
    for (const part of asList(schema.allOf)) parts.push(judge(part));
    if (schema.anyOf !== undefined) judgeUnion('anyOf', asList(schema.anyOf).map(judge), verdict);
    if (schema.oneOf !== undefined) judgeUnion('oneOf', asList(schema.oneOf).map(judge), verdict);
    if (schema.not !== undefined && judge(schema.not).valid) faults.push(fault('not', 'Fits the schema under "not".'));
    if (schema.if !== undefined) {
      const condition = judge(schema.if);
      parts.push(...(condition.valid ? [condition, judge(schema.then)] : [judge(schema.else)]));
    }
    if (!isObject(value) || !(schema.dependentSchemas || schema.dependencies)) return;
    for (const dependents of [schema.dependentSchemas, schema.dependencies]) {
      for (const [key, part] of Object.entries(dependents ?? {})) {
        if (Object.hasOwn(value, key)) parts.push(judge(part));
      }
    }
  }

  #judgeItems(items: unknown[], verdict: Verdict): void {
    const { schema, faults, members } = verdict;
    const { leading, rest } = itemSchemasOf(schema);
    for (const [at, item] of items.entries()) {
      const own = leading[at] ?? rest;
      if (own !== undefined) members.push([at, this.judge(item, own)]);
    }
    if (schema.contains !== undefined) {
      const { minContains: min = 1, maxContains: max = Infinity } = schema;
      const before = members.length;
      for (const [at, item] of items.entries()) {
        const match = this.judge(item, schema.contains);
        if (match.valid) members.push([at, match]);
      }
      const count = members.length - before;
      const demand = count < Number(min) ? `at least ${min}` : count > Number(max) && `at most ${max}`;
      if (demand) faults.push(fault('contains', `${count} items fit the schema under "contains", and ${demand} must.`));
    }
    if (schema.unevaluatedItems !== undefined) this.#judgeOthers(items.entries(), schema.unevaluatedItems, verdict);
  }

  #judgeProperties(object: JsonObject, verdict: Verdict): void {
    const { schema, faults, members } = verdict;
    const { properties, patternProperties, additionalProperties, propertyNames, unevaluatedProperties } = schema;
    const patterns = Object.entries(patternProperties ?? {});
    const entries = Object.entries(object);
    for (const [key, member] of entries) {
      const own = patterns.filter(([pattern]) => matchesPattern(key, pattern, schema)).map(([, matched]) => matched);
      if (isObject(properties) && Object.hasOwn(properties, key)) own.push(properties[key]);
      if (own.length === 0 && additionalProperties !== undefined) own.push(additionalProperties);
      for (const each of own) members.push([key, this.judge(member, each)]);
      if (propertyNames !== undefined && !this.judge(key, propertyNames).valid) {
        faults.push(fault('propertyNames', `The key ${JSON.stringify(key)} is not allowed.`));
      }
    }
    if (unevaluatedProperties !== undefined) this.#judgeOthers(entries, unevaluatedProperties, verdict);
  }

  /** Judges the members that no schema has judged yet. */
  #judgeOthers(entries: Iterable<[Key, unknown]>, schema: unknown, verdict: Verdict): void {
    const judged = new Set(withParts([verdict]).flatMap(({ members }) => members.map(([key]) => key)));
    for (const [key, member] of entries) if (!judged.has(key)) verdict.members.push([key, this.judge(member, schema)]);
  }
}

/** The schemas of a tuple's members, and that of every later item. Before 2020-12, a tuple was a list under `items`. */
export function itemSchemasOf(schema: JsonObject): { leading: readonly unknown[]; rest: unknown } {
  if (Array.isArray(schema.items)) return { leading: schema.items, rest: schema.additionalItems };
  return { leading: asList(schema.prefixItems), rest: schema.items };
}

function judgeUnion(keyword: 'anyOf' | 'oneOf', options: Verdict[], { faults, parts }: Verdict): void {
  const fitting = options.filter(isValid);
  const meant = fitting.length > 0 ? fitting : closest(options);
  for (const option of meant) parts.push(option);
  if (fitting.length === 0 && meant.length !== 1) {
    faults.push(fault(keyword, 'Fits none of the options. Meeting one of them is enough.'));
  } else if (keyword === 'oneOf' && fitting.length > 1) {
    faults.push(fault(keyword, `Fits ${fitting.length} of the options, and must fit exactly one.`));
  }
}

function isValid({ valid }: Verdict): boolean {
  return valid;
}

function fault(keyword: string, message: string): Fault {
  return { keyword, message };
}
