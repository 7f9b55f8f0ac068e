import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { AnswerMode, Schema } from '../../schema/types.ts';

/** A request for a value of a schema. */
export interface ParseParams<S extends Schema = Schema> extends ResponseParams {
  /**
   * What the answer must be: a zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema.
   *
   * @example
   * schema: z.object({ city: z.string(), days: z.number().default(1) })
   */
  schema: S;
  /**
   * `tool` gets the answer through a function call, which lets the model correct it. Default: `text`.
   *
   * @example
   * client.parse({ model, input, schema: z.object({ id: z.string().refine(exists) }), mode: 'tool' });
   */
  mode?: AnswerMode | undefined;
  /**
   * `false` skips the conversion to strict mode, for shapes that it cannot express. Default: `true`.
   *
   * @example
   * client.parse({ model, input, schema: z.record(z.string(), z.number()), strict: false });
   */
  strict?: boolean | undefined;
  /** In tool mode, how many times an invalid answer goes back to the model with its issues. Default: 2. */
  maxCorrections?: number | undefined;
}

/** A response with its answer as a validated value. */
export interface ParsedResponse<T = unknown> extends ModelResponse {
  /** The answer, after the schema's defaults and transforms. */
  output_parsed: T;
}
