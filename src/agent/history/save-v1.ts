import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { itemKey } from './steps.ts';

/** Version 1 said only in its text why a call was closed. These are the sentences that it wrote. */
const CLOSURES = {
  refused: /^Error: (The user rejected this call|The call was not approved)/,
  cancelled:
    /^Error: (The call was cancelled|The response was cut off|This call was handled elsewhere|The answer was already given)/,
};

function markClosure(result: JsonObject): void {
  const { output, reason } = asObject(result.item);
  const text = [output, reason].find((each) => typeof each === 'string') ?? '';
  const closed = Object.entries(CLOSURES).find(([, sentence]) => sentence.test(text))?.[0];
  if (result.isError && closed) result.closed = closed;
}

/** A save of version 1 in the form of version 2. Whatever is damaged stays so, for the checks that follow. */
export function migrateVersion1(saved: JsonObject): JsonObject {
  if (!Array.isArray(saved.steps)) return saved;
  // Version 1 did not say which server had rejected something, so its omissions hold for them all.
  const steps = saved.steps.map((step) =>
    isObject(step) && step.omit !== undefined ? { ...step, omit: { '*': step.omit } } : step,
  );
  for (const { result } of asObjects(steps).flatMap(({ calls }) => asObjects(calls))) markClosure(asObject(result));
  // It claimed each call by itself, under these keys. Another process may have won some of them already.
  const { key, calls } = asObject(steps.at(-1));
  const claims = asObjects(calls).flatMap(({ pending, index }) =>
    pending && typeof saved.id === 'string' && typeof key === 'string' && typeof index === 'number'
      ? [`${saved.id}:${itemKey(key, index)}`]
      : [],
  );
  return { ...saved, steps, claims };
}
