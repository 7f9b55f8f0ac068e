/** A problem that a Standard Schema validator found. */
export interface StandardIssue {
  readonly message: string;
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined;
}

/** What a Standard Schema validator returns. */
export type StandardResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: ReadonlyArray<StandardIssue> };

/** A validator from any library that follows Standard Schema (https://standardschema.dev). */
export interface StandardValidator<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export type Validate = StandardValidator['~standard']['validate'];

/** A validator that can also describe itself as JSON Schema, as those of zod 4 and ArkType do. */
export interface DescribedValidator<Input = unknown, Output = Input> {
  readonly '~standard': StandardValidator<Input, Output>['~standard'] & {
    readonly jsonSchema: {
      readonly input: (options: { target: 'draft-2020-12'; libraryOptions?: Record<string, unknown> }) => object;
    };
  };
}

/** A plain JSON Schema document. */
export type JsonSchema = object & { readonly '~standard'?: undefined; readonly validator?: undefined };

/** A validator that cannot describe itself, with the JSON Schema of its input beside it. */
export interface ValidatorWithJsonSchema<Input = unknown, Output = Input> {
  /** Checks the answer and gives it its type. */
  readonly validator: StandardValidator<Input, Output>;
  /** Tells the model what to write. */
  readonly jsonSchema: object;
}

/** A description of a value: a zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. */
export type Schema = DescribedValidator | ValidatorWithJsonSchema | JsonSchema;

type TypesOf<S> = S extends StandardValidator
  ? NonNullable<S['~standard']['types']>
  : S extends { readonly validator: infer Validator }
    ? TypesOf<Validator>
    : { input: unknown; output: unknown };

/** The type of a validated value, after defaults and transforms. It is `unknown` for plain JSON Schema. */
export type InferOutput<S extends Schema> = TypesOf<S>['output'];

/** The type of the value that the model writes, before defaults and transforms. */
export type InferInput<S extends Schema> = TypesOf<S>['input'];

/** A value that is still being written, so any key may be missing. Read-only, because partials share their parts. */
export type DeepPartial<T> = T extends readonly (infer Item)[]
  ? readonly DeepPartial<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: DeepPartial<T[K]> }
    : T;

/** How the answer travels: as text held to `text.format`, or as the arguments of a function named `structured_output`. */
export type AnswerMode = 'text' | 'tool';
