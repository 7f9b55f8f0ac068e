import { invalidArgumentsError } from '../../answer/function-tool.ts';
import {
  decodeArguments,
  decodeArgumentsSync,
  invalidArgumentsResult,
  isPrivateFault,
} from '../../answer/tool-mode.ts';
import { asObject } from '../../core/json.ts';
import type { NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, parseArguments } from '../../protocol/calls.ts';
import type { CustomTool } from '../../protocol/tools.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import { convertingReader } from '../../schema/partial/partial-reader.ts';
import type { Decoded, Invalid, PreparedSchema } from '../../schema/prepare.ts';
import { grammarCheck } from './grammar.ts';
import type { Failure } from './handler.ts';
import { thrownBy } from './handler.ts';

/** How a tool's arguments are read from a call. */
export interface CallInput {
  /** The valid arguments, or why the call cannot run. */
  read(call: NamedCall): Promise<{ value: unknown } | Failure>;
  /** As `read`, for a card. Anything without a `value` gives the generic card. */
  readNow(call: NamedCall): { value: unknown } | { issues: unknown } | undefined;
  partialReader(): PartialReader;
}

/** The arguments of a function: a value of its schema. */
export function schemaInput(schema: PreparedSchema): CallInput {
  return {
    async read(call) {
      const decoded = await decodeArguments(argumentsOf(call), schema);
      if (!decoded.issues) return decoded;
      const failure = invalidInput(call, invalidArgumentsResult(decoded), decoded);
      return isPrivateFault(decoded) ? { ...failure, withheld: thrownBy(call.name, decoded.cause).withheld } : failure;
    },
    readNow: (call) => decodeArgumentsSync(argumentsOf(call), schema),
    partialReader: () => schema.partialReader(),
  };
}

/** The free text of a custom tool. A server that has only functions sends it as the argument `input`. */
export function textInput(format: CustomTool['format']): CallInput {
  const grammar = grammarCheck(format);
  const readNow = (call: NamedCall): Decoded<string> => {
    const text = call.type === 'function_call' ? asObject(parseArguments(call.arguments)).input : argumentsOf(call);
    if (typeof text !== 'string') return { issues: [{ path: ['input'], message: 'Must be a string' }] };
    if (!grammar || grammar.test(text)) return { value: text };
    return { issues: [{ path: [], message: `Must match, as a whole, ${asObject(format).definition}` }] };
  };
  return {
    async read(call) {
      const decoded = readNow(call);
      return decoded.issues ? invalidInput(call, invalidArgumentsResult(decoded), decoded) : decoded;
    },
    readNow,
    partialReader: () => convertingReader((snapshot) => asObject(snapshot).input),
  };
}

function invalidInput({ name }: NamedCall, reason: string, invalid: Invalid): Failure {
  return { state: 'failed', reason, error: invalidArgumentsError(name, invalid) };
}
