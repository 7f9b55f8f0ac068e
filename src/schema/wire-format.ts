import { isObject, type JsonObject } from '../core/json.ts';
import { withoutAbsentKeys } from './document/validate.ts';
import { forEachSchema, resolveReference } from './document/walk.ts';
import { withSendableConstraints } from './lax-constraints.ts';
import { checkStrictLimits } from './strict/limits.ts';
import { closedObject, toStrictSchema } from './strict/render.ts';
import { Restorer } from './strict/restore.ts';
import { WRAPPER_KEY } from './strict/shape.ts';
import { toShape } from './strict/to-shape.ts';

/** The schema that a server is sent, and the way from its values back to those of the author's schema. */
export interface WireFormat {
  jsonSchema: JsonObject;
  /** A function that converts one value back, or each snapshot of one value if `partial`. */
  restorer(options: { partial: boolean }): (wireValue: unknown) => unknown;
}

export function strictFormat(document: JsonObject): WireFormat {
  const root = toShape(document);
  const wrapped = root.shape.type !== 'object';
  checkStrictLimits(root, wrapped);
  return {
    jsonSchema: toStrictSchema(root, wrapped),
    restorer({ partial }) {
      const restorer = new Restorer({ partial });
      return (wireValue) => restorer.restore(root.shape, wrapped ? unwrap(wireValue, partial) : wireValue);
    },
  };
}

/** The schema in its own shape. Even without strict mode, servers want an object at the root, and fail on some constraints. */
export function laxFormat({ $schema, ...document }: JsonObject): WireFormat {
  const restorer: WireFormat['restorer'] =
    ({ partial }) =>
    (value) =>
      partial ? value : withoutAbsentKeys(value, document);
  const sent = withSendableConstraints(document);
  const target = typeof document.$ref === 'string' ? resolveReference(document, document.$ref) : document;
  if (isObject(target) && (target.type === 'object' || (target.type === undefined && target.properties))) {
    return { jsonSchema: { type: 'object', ...sent }, restorer };
  }
  forEachSchema(sent, (schema) => {
    if (typeof schema.$ref === 'string') schema.$ref = schema.$ref.replace(/^#(?=\/|$)/, `#/properties/${WRAPPER_KEY}`);
  });
  return {
    jsonSchema: closedObject({ [WRAPPER_KEY]: sent }),
    restorer:
      ({ partial }) =>
      (wireValue) =>
        restorer({ partial })(unwrap(wireValue, partial)),
  };
}

/** A server that does not enforce the schema may answer with the bare value, which is as good. */
function unwrap(wireValue: unknown, partial: boolean): unknown {
  if (!isObject(wireValue)) return wireValue;
  if (Object.hasOwn(wireValue, WRAPPER_KEY)) return wireValue[WRAPPER_KEY];
  return partial && Object.keys(wireValue).length === 0 ? undefined : wireValue;
}
