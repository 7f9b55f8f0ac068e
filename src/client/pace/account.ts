import { isSecretName } from '../../core/secrets.ts';

/** Whose allowance an attempt draws on: a text that is the same for attempts with the same credentials. */
export function accountOf(headers: Record<string, string>, query: readonly [string, string][]): string {
  return JSON.stringify([...Object.entries(headers), ...query].filter(([name]) => namesAccount(name)).sort());
}

function namesAccount(name: string): boolean {
  // An idempotency key is new for each request, and would give each a queue of its own.
  return isSecretName(name) ? !/idempoten/i.test(name) : name === 'openai-organization' || name === 'openai-project';
}
