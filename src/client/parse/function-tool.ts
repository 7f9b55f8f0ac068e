import { makeFunctionTool } from '#function-tool';
import type { TypedFunctionTool, TypedFunctionToolOptions } from '../../answer/function-tool.ts';
import type { InferOutput, Schema } from '../../schema/types.ts';

/**
 * Makes a function for the `tools` of `create()` or `stream()`, with its schema converted as `parse()` converts one.
 * Throws a `usage` error for a name or a schema that a server would refuse.
 *
 * @example
 * const weather = functionTool({ name: 'get_weather', parameters: z.object({ city: z.string() }) });
 * const response = await client.create({ model, input, tools: [weather] });
 * for (const call of functionCalls(response)) console.log((await weather.parse(call)).city);
 */
export function functionTool<S extends Schema>(
  options: TypedFunctionToolOptions<S>,
): TypedFunctionTool<InferOutput<S>> {
  return makeFunctionTool(options);
}
