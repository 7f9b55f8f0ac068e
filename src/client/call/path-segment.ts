import { usageError } from '../../errors.ts';

/** An id as exactly one segment of a path, whatever it holds. `owner` is what it names, such as "response". */
export function pathSegment(id: unknown, owner: string): string {
  if (typeof id !== 'string') {
    const remedy = typeof id === 'object' && id !== null ? 'Pass its `id`, not the object.' : `It is ${typeof id}.`;
    throw usageError(`The ${owner} id must be a string. ${remedy}`);
  }
  const text = id.trim();
  // URLs resolve dots even when they are percent-encoded, so no spelling of these stays in its place.
  if (/^\.{0,2}$/.test(text))
    throw usageError(`"${text}" cannot be the ${owner} id. Pass the id that the server gave.`);
  if (/\p{Surrogate}/u.test(text)) {
    throw usageError(`The ${owner} id holds half of a Unicode character. Check how it was cut or stored.`);
  }
  return encodeURIComponent(text);
}
