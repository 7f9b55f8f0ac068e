import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { prepareSchema } from '../../../src/schema/prepare.ts';
import { strictViolations } from '../strict-rules.ts';

// A generated case is a schema with a generator of [what a strict model writes, what the caller should get].
const same = (values) => values.map((value) => [value, value]);
const leaf = fc.constantFrom(
  { schema: z.string(), pairs: same(fc.string()) },
  { schema: z.string().min(2).describe('Long'), pairs: same(fc.string({ minLength: 2 })) },
  { schema: z.int().min(3), pairs: same(fc.integer({ min: 3 })) },
  { schema: z.boolean(), pairs: same(fc.boolean()) },
  { schema: z.enum(['a', 'ab']), pairs: same(fc.constantFrom('a', 'ab')) },
  { schema: z.literal([1, 'one']), pairs: same(fc.constantFrom(1, 'one')) },
  { schema: z.enum(['a"', 'b\n']), pairs: same(fc.constantFrom('a"', 'b\n')) },
  { schema: z.url(), pairs: same(fc.constant('https://example.com/a')) },
);
const unzip = (pairs) => [pairs.map(([wire]) => wire), pairs.map(([, value]) => value)];
const orNull = ({ pairs }, meaning) => fc.oneof(pairs, fc.constant([null, meaning]));

const property = (inner) =>
  fc.tuple(inner, fc.constantFrom('required', 'optional', 'nullable', 'nullish')).map(([of, presence]) => {
    if (presence === 'required') return of;
    const pairs = orNull(of, presence === 'optional' ? undefined : null);
    const leftOut = fc.constant([{ leave_out: true }, undefined]);
    return { schema: of.schema[presence](), pairs: presence === 'nullish' ? fc.oneof(pairs, leftOut) : pairs };
  });

function objectOf(properties) {
  const mapValues = (record, change) =>
    Object.fromEntries(
      Object.entries(record)
        .map(([key, value]) => [key, change(value)])
        .filter(([, value]) => value !== undefined),
    );
  return {
    schema: z.object(mapValues(properties, ({ schema }) => schema)),
    pairs: fc
      .record(mapValues(properties, ({ pairs }) => pairs))
      .map((record) => [mapValues(record, ([wire]) => wire), mapValues(record, ([, value]) => value)]),
  };
}

function treeOf(label) {
  const schema = z.object({ label: label.schema, next: z.lazy(() => schema).optional() });
  const link = ([wire, value], [wireLabel, valueLabel]) => [
    { label: wireLabel, next: wire },
    { label: valueLabel, ...(value && { next: value }) },
  ];
  return {
    schema,
    pairs: fc.array(label.pairs, { minLength: 1, maxLength: 3 }).map((all) => all.reduce(link, [null])),
  };
}

const { generated } = fc.letrec((tie) => {
  const keys = fc.constantFrom('a', 'b', 'value', 'type', 'two words', '$ref', 'pattern');
  const properties = fc.dictionary(keys, property(tie('generated')), { maxKeys: 3 });
  const tagged = (members, tag) =>
    objectOf({ ...members, tag: { schema: z.literal(tag), pairs: same(fc.constant(tag)) } });
  return {
    generated: fc.oneof(
      { maxDepth: 3 },
      leaf,
      properties.map(objectOf),
      tie('generated').map(treeOf),
      tie('generated').map((of) => ({
        schema: z.array(of.schema),
        pairs: fc.array(of.pairs, { maxLength: 3 }).map(unzip),
      })),
      fc.tuple(tie('generated'), tie('generated')).map(([a, b]) => ({
        schema: z.tuple([a.schema, b.schema]),
        pairs: fc.tuple(a.pairs, b.pairs).map(unzip),
      })),
      fc.array(properties, { minLength: 2, maxLength: 3 }).map((all) => {
        const options = all.map(tagged);
        return {
          schema: z.discriminatedUnion(
            'tag',
            options.map(({ schema }) => schema),
          ),
          pairs: fc.oneof(...options.map(({ pairs }) => pairs)),
        };
      }),
    ),
  };
});

test.each([
  ['zod', (schema) => schema],
  ['plain JSON Schema', (schema) => JSON.parse(JSON.stringify(z.toJSONSchema(schema, { reused: 'ref' })))],
])('generated schemas in %s become valid strict schemas whose values come back as meant', (_, express) => {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const cases = generated.chain(({ schema, pairs }) =>
    fc.tuple(fc.constant(schema), fc.array(pairs, { minLength: 1 })),
  );
  const roundTrips = fc.property(cases, ([schema, pairs]) => {
    const prepared = prepareSchema(express(schema));
    expect(strictViolations(prepared.jsonSchema)).toEqual([]);
    const serverAccepts = ajv.compile(prepared.jsonSchema);
    for (const [written, value] of pairs) {
      const wire = schema instanceof z.ZodObject ? written : { value: written };
      expect(serverAccepts(wire)).toBe(true);
      expect(prepared.decodeSync(wire)).toStrictEqual({ value });
      const reader = prepared.partialReader();
      for (const character of JSON.stringify(wire)) reader.push(character);
      expect(reader.value).toStrictEqual(value);
    }
  });
  fc.assert(roundTrips, { numRuns: 120 });
});
