import { asObject, type JsonObject } from '../../../core/json.ts';
import { functionFor, type TwoFormType } from '../../../protocol/built-ins-as-functions.ts';
import { prepareSchema } from '../../../schema/prepare.ts';
import { type CallInput, schemaInput } from '../call-input.ts';

/**
 * Reads the arguments of the shell or patch function. `rules` replace those of its schema, which is written for strict
 * mode: a server without that leaves out what is null. `tidy` gives every valid call the same shape.
 */
export function builtInInput<Args>(type: TwoFormType, rules: JsonObject, tidy: (valid: Args) => Args): CallInput {
  const input = schemaInput(prepareSchema({ ...asObject(functionFor(type).parameters), ...rules }, { strict: false }));
  // The schema has checked the value.
  const tidied = <T extends object | undefined>(read: T): T | { value: Args } =>
    read && 'value' in read ? { value: tidy(read.value as Args) } : read;
  return {
    read: async (call) => tidied(await input.read(call)),
    readNow: (call) => tidied(input.readNow(call)),
    partialReader: input.partialReader,
  };
}
