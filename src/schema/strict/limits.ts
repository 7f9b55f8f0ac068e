import { writtenShape } from './absent.ts';
import { sendableValues } from './keywords.ts';
import type { Definition, ScalarShape, Shape } from './shape.ts';
import { strictModeError } from './to-shape.ts';

const MAX_LEVELS = 10;
const LARGE_ENUM = { values: 250, maxCharacters: 15_000 };
const TOTALS = {
  properties: { max: 5_000, of: 'properties', remedy: 'Split it over several requests' },
  enumValues: { max: 1_000, of: 'enum values', remedy: 'Use a string and check it with a refinement' },
  characters: { max: 120_000, of: 'characters in names and enum values', remedy: 'Shorten them' },
};

/** Throws a `usage` error, naming the place, if the schema is past a limit that OpenAI documents for strict mode. */
export function checkStrictLimits(root: Definition, wrapped: boolean): void {
  const totals = { properties: wrapped ? 1 : 0, enumValues: 0, characters: 0 };
  // A definition is sent once, so it counts once.
  const counted = new Set([root]);
  const path: (string | number)[] = [];

  function count(total: keyof typeof TOTALS, amount: number): void {
    const { max, of, remedy } = TOTALS[total];
    totals[total] += amount;
    if (totals[total] > max) {
      throw strictModeError(path, `takes the whole past strict mode's limit of ${max} ${of}`, remedy);
    }
  }

  function countValues(shape: ScalarShape): void {
    const values = sendableValues(shape) ?? [];
    const characters = values.reduce<number>((sum, value) => sum + String(value).length, 0);
    if (values.length > LARGE_ENUM.values && characters > LARGE_ENUM.maxCharacters) {
      const fact = `is an enum of over ${LARGE_ENUM.values} values, which strict mode limits to ${LARGE_ENUM.maxCharacters} characters`;
      throw strictModeError(path, fact, TOTALS.enumValues.remedy);
    }
    count('enumValues', values.length);
    count('characters', characters);
  }

  function visitAt(key: string | number, shape: Shape | undefined, level: number): void {
    path.push(key);
    visit(shape, level);
    path.pop();
  }

  function visit(shape: Shape | undefined, level: number): void {
    if (shape?.type === 'object') {
      if (level > MAX_LEVELS) {
        throw strictModeError(path, `is nested past strict mode's limit of ${MAX_LEVELS} levels`, 'Flatten it');
      }
      count('properties', shape.properties.size);
      for (const [key, property] of shape.properties) {
        count('characters', key.length);
        visitAt(key, writtenShape(property), level + 1);
      }
    } else if (shape?.type === 'array') {
      for (const [index, member] of shape.leading.entries()) visitAt(index, member, level);
      visitAt('*', shape.rest, level);
    } else if (shape?.type === 'union') {
      for (const option of shape.options) visit(option, level);
    } else if (shape?.type === 'reference') {
      if (counted.has(shape.definition)) return;
      counted.add(shape.definition);
      count('characters', shape.definition.name.length);
      visit(shape.definition.shape, level);
    } else if (shape) {
      countValues(shape);
    }
  }

  visit(root.shape, wrapped ? 2 : 1);
}
