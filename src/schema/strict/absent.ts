// Strict mode makes the model write every key, so an optional one needs a value that stands for "absent". That is
// `null`, unless `null` is a value of the key's own: to an update, it often means "clear" where absence means "keep".
// Then it is `{"leave_out":true}`. A marker string would not do, since a misspelt one passes for a real string.
import { isObject } from '../../core/json.ts';
import { isOpen } from '../partial/json-parser.ts';
import { describe } from './keywords.ts';
import { acceptsNull, alternativesOf, type Property, type Shape } from './shape.ts';

/** What the model may write for a key. */
export function writtenShape({ shape, required }: Property): Shape {
  if (required) return shape;
  const { description, ...bare } = shape;
  if (!acceptsNull(shape)) return { type: 'union', options: [bare, { type: 'null' }], description };
  const key = markerKey(shape);
  const flag: Property = { shape: { type: 'boolean', values: [true] }, required: true };
  const union: Shape = {
    type: 'union',
    options: [bare, { type: 'object', properties: new Map([[key, flag]]) }],
    description: `(null sets this to null; to leave it out, write {"${key}":true})`,
  };
  return describe(union, description ?? '');
}

/** Whether the model wrote `value` to leave the key out. An object that has only just opened may yet become the marker. */
export function meansAbsent({ shape, required }: Property, value: unknown): boolean {
  if (required) return false;
  if (value === null) return !acceptsNull(shape);
  if (!isObject(value) || !acceptsNull(shape)) return false;
  const { length } = Object.keys(value);
  return length === 0 ? isOpen(value) : length === 1 && value[markerKey(shape)] === true;
}

/** A name that the key's own objects do not use. */
function markerKey(shape: Shape): string {
  let key = 'leave_out';
  while (alternativesOf(shape).some((option) => option.type === 'object' && option.properties.has(key))) key += '_';
  return key;
}
