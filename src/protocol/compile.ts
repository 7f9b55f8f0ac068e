import * as z from 'zod/mini';
import { setCompiler } from './check.ts';

/**
 * Has the checks of delta events compiled once a stream has used them often. It lives apart from the checks because
 * zod's compiler would nearly double their size in a browser bundle. Where `eval` is forbidden, they stay as they were.
 */
export function compileHotSchemas(): void {
  setCompiler(z.compile);
}
