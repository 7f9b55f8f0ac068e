import { excerpt, messageOf } from '../../errors.ts';
import { cancelResponse } from '../resources/responses.ts';
import type { Settings } from '../settings/settings.ts';

/** A turn does not settle until its cancelling has, so the server gets no longer than this. */
const CANCEL_TIMEOUT_MS = 5000;

/** Cancels a background response that nobody is going to read. Its call has failed already, so a failure is a warning. */
export async function cancelAbandoned(settings: Settings, id: string): Promise<void> {
  try {
    // The call's own signal may be the one that aborted.
    await cancelResponse({ ...settings, signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }, id);
  } catch (cause) {
    settings.hooks.onWarning({
      code: 'cancel_failed',
      message: `The background response ${excerpt(id)} may still be running. Stop it with client.cancel(). ${messageOf(cause)}`,
      cause,
    });
  }
}
