import { usageError } from '../errors.ts';

/** What a page may see beyond the default. */
export interface TranscriptOptions {
  /**
   * The tools whose results, errors and progress may be shown, by name. A built-in tool goes by its type, and
   * one in a namespace by both names, as `crm.lookup`.
   *
   * @example
   * results: ['get_weather', 'shell', 'file_search']
   */
  results?: readonly string[] | undefined;
}

/** The names in the `results` option. Throws a `usage` error for anything but a list of them. */
export function resultNames({ results = [] }: TranscriptOptions): Set<string> {
  if (Array.isArray(results) && results.every((name) => typeof name === 'string')) return new Set(results);
  throw usageError("results must be a list of the names of tools, such as ['get_weather'].");
}
