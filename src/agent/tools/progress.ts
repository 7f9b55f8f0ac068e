import type { JsonValue } from '../../cards/types.ts';
import { isUnusableResult, jsonText } from './tool-output.ts';

/** Progress that may quote a tool's result. */
export class PrivateProgress {
  readonly data: JsonValue;

  constructor(value: unknown) {
    this.data = progressData(value);
  }
}

/** A copy of what a tool reports. It never throws, since a slip in a report must not stop work that is half done. */
export function progressData(value: unknown): JsonValue {
  try {
    return JSON.parse(jsonText(value) ?? 'null');
  } catch (error) {
    return `The progress is not JSON. ${isUnusableResult(error) ? error.message : ''}`.trimEnd();
  }
}
