// Where zod's side of Standard Schema falls short of what its users expect.
import { asObject, asObjects, type JsonObject } from '../core/json.ts';
import { DEMANDS } from './strict/keywords.ts';
import type { StandardIssue, StandardResult, StandardValidator, Validate } from './types.ts';

/** The fields that we read of a schema's definition, or of a check's. A string format is both. */
interface Definition {
  type?: string;
  coerce?: boolean;
  catchall?: Zod;
  checks?: Zod[];
  format?: string;
  pattern?: RegExp;
  /** Set for a format of the user's own, whatever its name. */
  fn?: unknown;
  offset?: boolean;
  local?: boolean;
  precision?: number | null;
  version?: string;
  protocol?: RegExp;
  hostname?: RegExp;
  alg?: string;
}

interface Zod {
  _zod: { def: Definition };
}

interface ZodNode {
  zodSchema: Zod;
  jsonSchema: JsonObject;
}

interface ZodOutcome {
  value: unknown;
  issues: unknown[];
}

interface ZodValidator extends StandardValidator {
  /** Absent in zod 3. */
  _zod?: { run(start: ZodOutcome, context: { async: true }): ZodOutcome | Promise<ZodOutcome> };
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: readonly StandardIssue[] } }>;
}

/** What zod is told when it is asked for JSON Schema. */
export function zodOptions({ strict }: { strict: boolean }): Record<string, unknown> {
  return {
    // Left to itself, zod throws on a Date without saying where it is. As "any", it is reported with its path.
    unrepresentable: 'any',
    override({
      zodSchema: {
        _zod: { def },
      },
      jsonSchema,
    }: ZodNode): void {
      if (def.coerce && def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
      if (def.type === 'string') explainString(def, jsonSchema);
      if (strict && def.type === 'object') explainObject(def, jsonSchema);
    },
  };
}

function explainObject({ catchall }: Definition, jsonSchema: JsonObject): void {
  // zod strips the keys that are not listed, so `z.object({})` is no map, though its JSON Schema reads like one.
  if (!catchall && Object.keys(asObject(jsonSchema.properties)).length === 0) jsonSchema.additionalProperties = false;
  // `.catchall(z.any())` asks for further keys. Its JSON Schema is that of `z.looseObject()`, which only allows them.
  else if (catchall?._zod.def.type === 'any') jsonSchema.patternProperties = { '': {} };
}

/** Says in words what JSON Schema has no keyword for, such as a regex's flags, or says only with a huge pattern. */
function explainString(def: Definition, jsonSchema: JsonObject): void {
  const patterns = new Set([jsonSchema, ...asObjects(jsonSchema.allOf)].flatMap(({ pattern }) => pattern ?? []));
  const demands: string[] = [];
  for (const check of [def, ...(def.checks ?? []).map(({ _zod }) => _zod.def)]) {
    const words = wordsFor(check);
    if (!words) continue;
    demands.push(...words);
    patterns.delete(check.pattern?.source ?? '');
    // A server would hold the model to a form that this check refuses: seconds with no fraction, or with three digits.
    if (check.format === 'datetime' && ![0, 3].includes(check.precision ?? 0)) delete jsonSchema.format;
  }
  const [pattern, ...others] = patterns;
  const allOf = others.length > 0 ? others.map((other) => ({ pattern: other })) : undefined;
  Object.assign(jsonSchema, { pattern, allOf, [DEMANDS]: demands });
}

/** The words that stand for a check's pattern: none if its format says it all. `undefined` leaves the pattern. */
function wordsFor(check: Definition): string[] | undefined {
  const { format, pattern, fn, version, protocol, hostname, alg } = check;
  if (pattern?.flags) return [`pattern: ${pattern}`];
  switch (fn ? undefined : format) {
    case 'date':
    case 'duration':
    case 'guid':
    case 'ipv4':
    case 'ipv6':
      return [];
    case 'datetime':
      return [dateTimeWords(check)];
    case 'uuid':
      return [
        `xxxxxxxx-xxxx-Vxxx-Nxxx-xxxxxxxxxxxx, where V is ${version?.slice(1) ?? '1 to 8'} and N is 8, 9, a or b`,
      ];
    case 'url':
      return [...(protocol ? [`scheme: ${protocol}`] : []), ...(hostname ? [`host: ${hostname}`] : [])];
    case 'jwt':
      return alg ? [`alg: ${alg}`] : [];
    default:
      return undefined;
  }
}

function dateTimeWords({ offset, local, precision }: Definition): string {
  const seconds = precision === -1 ? '' : `:SS${precision ? `.${'s'.repeat(precision)}` : ''}`;
  const form = `YYYY-MM-DDTHH:MM${seconds}`;
  const exactly = typeof precision === 'number' ? 'exactly ' : '';
  if (!offset && !local) return `${exactly}${form}Z, in UTC and with no offset`;
  return `${exactly}${form}, then Z${offset ? ' or an offset such as +02:00' : ''}${local ? ' or nothing' : ''}`;
}

export function isZod(validator: StandardValidator): validator is ZodValidator {
  return validator['~standard'].vendor === 'zod' && 'safeParseAsync' in validator;
}

/**
 * zod's standard `validate` tries a synchronous run first and abandons it at the first promise. An asynchronous
 * refinement therefore runs twice, and if it throws, the abandoned rejection ends the process.
 */
export async function validateWithZod(validator: ZodValidator, value: unknown): Promise<StandardResult<unknown>> {
  const { data, error } = await validator.safeParseAsync(value);
  return error ? { issues: error.issues } : { value: data };
}

/** As `validateWithZod`, for a caller that can use only a synchronous result. A promise says just that there is none. */
export function tryValidateWithZod(validator: ZodValidator, value: unknown): ReturnType<Validate> {
  const outcome = validator._zod?.run({ value, issues: [] }, { async: true });
  if (outcome && 'then' in outcome) return outcome.then(() => ({ issues: [] }));
  // The issues of a bare run have no messages yet. It has shown that a second run abandons nothing.
  return outcome?.issues.length === 0 ? { value: outcome.value } : validator['~standard'].validate(value);
}
