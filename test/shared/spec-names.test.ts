import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';

const { schemas } = JSON.parse(readFileSync('../shared/spec/openai-responses.openapi.json', 'utf8')).components;
const ENTRY = 'src/protocol/index.ts';

/** The compiler's view of our types, optionally with `edit.deleted` cut from `edit.file`. */
function loadTypes(edit?) {
  const options = {
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    types: [],
    lib: ['lib.es2023.d.ts'],
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => {
    const text = readFileSync(path, 'utf8');
    return edit && path.endsWith(`src/protocol/${edit.file}`) ? text.replace(edit.deleted, '') : text;
  };
  const program = ts.createProgram([ENTRY], options, host);
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(ENTRY)));
  const named = (name) => {
    const symbol = exported.find((candidate) => candidate.name === name);
    return checker.getDeclaredTypeOfSymbol(
      symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
    );
  };
  return { checker, named };
}

/** A schema's alternatives, with references followed and `allOf` spread into its members. */
function variantsOf(schema) {
  if (schema.$ref) return variantsOf(schemas[schema.$ref.split('/').pop()]);
  const nested = schema.oneOf ?? schema.anyOf ?? schema.allOf;
  return nested ? [schema, ...nested.flatMap(variantsOf)] : [schema];
}

const armsOf = (type) => (type.isUnion() ? type.types : [type]);

/** Every type tag and field, at any depth, that the spec's schema has and our type lacks. */
function missingNames({ checker, named }, schemaName, typeName) {
  const missing = new Set();
  const fieldOf = (arms, name) =>
    arms.flatMap((arm) => {
      const field = checker.getPropertyOfType(arm, name);
      return field ? armsOf(checker.getTypeOfSymbol(field)) : [];
    });
  const isOpaque = (arm) =>
    arm.flags & ts.TypeFlags.Unknown ||
    (checker.getIndexInfosOfType(arm).length > 0 && arm.getProperties().length === 0);

  function compareFields(variant, arms, path) {
    for (const [name, schema] of Object.entries(variant.properties)) {
      const field = fieldOf(arms, name);
      if (field.length === 0) missing.add(`${path}.${name}`);
      else compare(schema, field, `${path}.${name}`);
    }
  }

  function compareTagged(variant, tag, arms, path) {
    const tags = (arm) => fieldOf([arm], 'type');
    // The arm for unknown types has neither the literal nor a plain string as its tag, so it never stands in.
    const matches = arms.filter((arm) =>
      tags(arm).some((type) => type.value === tag || type.flags & ts.TypeFlags.String),
    );
    if (matches.length === 0) missing.add(`${path}<${tag}>`);
    else compareFields(variant, matches, `${path}<${tag}>`);
  }

  function compare(schema, arms, path) {
    if (arms.some(isOpaque)) return;
    for (const variant of variantsOf(schema)) {
      if (variant.items) {
        const lists = arms.filter((arm) => checker.isArrayType(arm));
        compare(
          variant.items,
          lists.flatMap((list) => armsOf(checker.getTypeArguments(list)[0])),
          `${path}[]`,
        );
      }
      if (!variant.properties) continue;
      const tags = variantsOf(variant.properties.type ?? {}).flatMap((option) => option.enum ?? []);
      if (tags.length === 0) compareFields(variant, arms, path);
      for (const tag of tags) compareTagged(variant, tag, arms, path);
    }
  }

  compare(schemas[schemaName], armsOf(named(typeName)), typeName);
  return [...missing];
}

const types = loadTypes();

test.each([
  ['ResponseStreamEvent', 'StreamEvent'],
  ['OutputItem', 'OutputItem'],
  ['InputItem', 'InputItem'],
  ['Tool', 'Tool'],
  ['Response', 'ModelResponse'],
])('every name in the spec’s %s is in our %s', (schemaName, typeName) => {
  // `output_text` is the one field of the spec's Response that is made by clients and never sent.
  const missing = missingNames(types, schemaName, typeName).filter((name) => !name.endsWith('>.response.output_text'));
  expect(missing).toEqual([]);
});

test('every request field is in ResponseParams, but for `stream`, which the client’s methods add', () => {
  expect(missingNames(types, 'CreateResponse', 'ResponseParams')).toEqual(['ResponseParams.stream']);
});

test.each([
  [
    'an event',
    'events.ts',
    "| ItemEvent<'response.mcp_call.failed'>",
    'ResponseStreamEvent',
    'StreamEvent',
    '<response.mcp_call.failed>',
  ],
  ['an item', 'items.ts', '| hosted.McpCall', 'OutputItem', 'OutputItem', '<mcp_call>'],
  ['a tool’s field', 'hosted-tools.ts', 'max_num_results?: number;', 'Tool', 'Tool', '<file_search>.max_num_results'],
  [
    'a nested field',
    'response.ts',
    'cached_tokens?: number;',
    'Response',
    'ModelResponse',
    '.usage.input_tokens_details.cached_tokens',
  ],
  ['a request field', 'request.ts', 'top_p?: number | null | undefined;', 'CreateResponse', 'ResponseParams', '.top_p'],
])('deleting %s from our types is noticed', (_, file, deleted, schemaName, typeName, name) => {
  expect(missingNames(loadTypes({ file, deleted }), schemaName, typeName)).toContain(typeName + name);
});
