import { excerpt, type ResponsesError, usageError } from '../errors.ts';
import { definedFields } from './json.ts';

/** For each name that is a known mistake, a sentence that says what to do instead. */
export type Remedies = ReadonlyMap<string, string>;

interface OptionRules {
  /** What takes the options, as the subject of a sentence: "A thread". */
  owner: string;
  known: readonly string[];
  remedies?: Remedies;
  /** What to add when the name resembles nothing. */
  advice?: string;
}

/** Refuses any option that is not known. A misspelt `baseURL` or `needsApproval` would do harm in silence. */
export function checkOptionNames(options: object, { owner, known, remedies, advice }: OptionRules): void {
  const name = Object.keys(definedFields(options)).find((each) => !known.includes(each));
  if (name === undefined) return;
  const meant = respelt(name, known);
  const listed = `The options are ${known.join(', ')}.${advice ? ` ${advice}` : ''}`;
  throw noSuchOption(owner, name, remedies?.get(name) ?? (meant ? `Use ${meant}.` : listed));
}

export function noSuchOption(owner: string, name: string, remedy: string): ResponsesError {
  return usageError(`${owner} has no option called ${excerpt(name, 40)}. ${remedy}`);
}

/**
 * The known name that differs from `name` only in capitals and underscores. A name in camel case is no server's field, so
 * it may also lack a last `s` or `Ms`, as `maxStep` and `toolTimeout` do.
 */
export function respelt(name: string, known: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replaceAll('_', '');
  const endings = /[a-z][A-Z]/.test(name) ? ['', 's', 'ms'] : [''];
  return known.find((each) => each !== name && endings.some((ending) => plain(each) === plain(name) + ending));
}

/** The value of an option that counts or limits something. */
export function numberOption(name: string, value: unknown, least: number): number {
  if (typeof value === 'number' && value >= least) return value;
  throw usageError(`${name} must be a number, at least ${least}. Use Infinity for no limit.`);
}

/** A setting without the white space and quotation marks around it. Docker and some readers of .env files keep both. */
export function unquoted(text: string): string {
  const value = text.trim();
  return /^(?:(["'`]).*\1|“.*”|‘.*’)$/s.test(value) ? value.slice(1, -1).trim() : value;
}

/** Refuses a setting that has a quotation mark at one end only. The message never shows the value: it may be a key. */
export function checkNoStrayQuote(value: string, subject: string): void {
  if (/^["'`“‘]|["'`”’][,;]?$/.test(value)) {
    throw usageError(`${subject} has a stray quotation mark at its start or end. Check how it was copied.`);
  }
}
