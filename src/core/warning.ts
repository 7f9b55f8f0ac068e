import { messageOf } from '../errors.ts';

/** Something that did not stop the call, but that its author should know. */
export interface Warning {
  /** A stable name to branch on. Later releases may add more. */
  code:
    | 'unexpected_field'
    | 'hook_failed'
    | 'fell_back'
    | 'tool_failed'
    | 'history_repaired'
    | 'history_resent'
    | 'history_compacted'
    | 'mcp_tool_missing'
    | 'not_bridged'
    | (string & {});
  /** What happened and what to do about it. */
  message: string;
  /** What a function of yours threw, if that is what happened. */
  cause?: unknown;
}

/** Receives warnings. */
export type WarningHandler = (warning: Warning) => void;

/** Stops a server from making a handler remember without end. */
const MAX_DISTINCT_WARNINGS = 100;

/** A user's hook, wrapped so that one that throws or rejects costs a warning and never an answer. */
export function guardHook<Args extends unknown[]>(
  name: string,
  hook: ((...args: Args) => unknown) | undefined,
  warn: WarningHandler,
): ((...args: Args) => void) | undefined {
  if (!hook) return undefined;
  return async (...args) => {
    try {
      await hook(...args);
    } catch (error) {
      warn({ code: 'hook_failed', message: `The ${name} hook threw: ${messageOf(error)}`, cause: error });
    }
  };
}

/** Passes on only the first warning with each message, or with each code. */
export function withoutRepeats(handler: WarningHandler, by: 'code' | 'message' = 'message'): WarningHandler {
  let seen: Set<string> | undefined;
  return (warning) => {
    seen ??= new Set();
    if (seen.has(warning[by]) || seen.size >= MAX_DISTINCT_WARNINGS) return;
    seen.add(warning[by]);
    handler(warning);
  };
}

/** Where warnings go when the user has given no handler, or when that handler throws. */
export function consoleWarnings(by: 'code' | 'message'): WarningHandler {
  return withoutRepeats(({ code, message }) => {
    // An odd field loses nothing, so it is reported only to those who ask.
    if (code !== 'unexpected_field') console.warn(`responses-client: ${message}`);
  }, by);
}

/** A user's `onWarning` that never throws, or the console if there is none. */
export function guardWarnings(onWarning: WarningHandler | undefined): WarningHandler {
  const toConsole = consoleWarnings('code');
  return guardHook('onWarning', onWarning, toConsole) ?? toConsole;
}
