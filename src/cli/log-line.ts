import type { Outcome } from '../bridge/bridged-request.ts';
import { withoutSecrets } from '../core/secrets.ts';
import { excerpt } from '../errors.ts';

/** One line on a finished request. It holds no prompt, no query string, no control character and none of `secrets`. */
export function logLine(request: Request, outcome: Outcome, elapsedMs: number, secrets: string[]): string {
  const { status, model, response, error, warnings } = outcome;
  const clean = (text: string, maxLength: number): string => excerpt(withoutSecrets(text, secrets), maxLength);
  const quote = (text: string, maxLength: number): string => JSON.stringify(clean(text, maxLength));
  const { usage } = response ?? {};
  return [
    new Date().toISOString(),
    request.method,
    clean(new URL(request.url).pathname, 100),
    status ?? '-',
    response?.status ?? (error ? 'error' : 'abandoned'),
    `${Math.round(elapsedMs)}ms`,
    model && `model=${quote(model, 100)}`,
    usage && `tokens=${usage.input_tokens}+${usage.output_tokens}`,
    error && `error=${quote(error.message, 300)}`,
    ...warnings.map((warning) => `warning=${quote(warning, 200)}`),
  ]
    .filter(Boolean)
    .join(' ');
}
