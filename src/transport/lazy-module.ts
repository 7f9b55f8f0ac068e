import { platform } from '#platform';
import { messageOf, ResponsesError } from '../errors.ts';
import { FREE_A_DESCRIPTOR, lacksDescriptors } from './connection-error.ts';

/**
 * Loads a module on first use. Node remembers a failed `import()` for good, so none is begun while the process is out
 * of file descriptors: that call fails, and the next one tries again.
 */
export function lazyModule<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return async () => {
    if (!loading) checkDescriptors();
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}

function checkDescriptors(): void {
  try {
    platform.checkCanImport?.();
  } catch (cause) {
    // Any other refusal, such as a sandbox's, says nothing about the module's own files.
    if (!lacksDescriptors(cause)) return;
    const message = `The request was not sent (${messageOf(cause)}). ${FREE_A_DESCRIPTOR}`;
    throw new ResponsesError(message, { kind: 'connection', retryable: true, unsent: true, cause });
  }
}
