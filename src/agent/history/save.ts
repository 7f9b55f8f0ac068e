import { asObject, isObject } from '../../core/json.ts';
import { messageOf, ResponsesError } from '../../errors.ts';
import { checkData, checkDepth, need, SaveFault } from './save-checks.ts';
import { migrateVersion1 } from './save-v1.ts';
import type { HistoryData } from './steps.ts';
import { jsonCopy, type SavedThread } from './steps.ts';
import { fromStorable, toStorable } from './storable-text.ts';
import { removeSecrets } from './tool-secrets.ts';

const FORMAT = 'responses-client/thread';
const VERSION = 2;

export function writeSave(data: Readonly<HistoryData>): SavedThread {
  const saved: SavedThread = JSON.parse(toStorable(JSON.stringify({ format: FORMAT, version: VERSION, ...data })));
  removeSecrets(saved.steps);
  return saved;
}

/** A private copy of a save, or of its JSON text, once it has passed every check. */
export function readSave(given: unknown): HistoryData {
  const stored = parse(given);
  if (!isObject(stored) || stored.format !== FORMAT) {
    throw saveError(
      'This is not a saved thread. Pass what JSON.stringify(thread) gave; for a list of items, use the history option.',
    );
  }
  const { version } = stored;
  if (typeof version === 'number' && version > VERSION) {
    const message = `The thread was saved in format version ${version}, which is newer than this release reads (${VERSION}). Upgrade responses-client.`;
    throw saveError(message, 'newer_save');
  }
  try {
    need(version === 1 || version === VERSION, 'version', `1 or ${VERSION}`);
    checkDepth(Object.values(stored));
    const {
      format: _,
      version: __,
      ...data
    } = version === 1 ? migrateVersion1(stored) : asObject(JSON.parse(fromStorable(JSON.stringify(stored))));
    checkData(data);
    return data;
  } catch (error) {
    throw error instanceof SaveFault
      ? saveError(`The saved thread is damaged: ${error.message}. Restore an earlier save.`)
      : error;
  }
}

function parse(given: unknown): unknown {
  try {
    return typeof given === 'string' ? JSON.parse(given) : jsonCopy(given ?? null);
  } catch (cause) {
    throw saveError(`The saved thread is damaged: it is not JSON (${messageOf(cause)}). Restore an earlier save.`);
  }
}

function saveError(message: string, code = 'damaged_save'): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', code });
}
