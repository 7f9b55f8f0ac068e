/** The `error` object of a refused request. */
export interface WireError {
  message: string;
  type: string;
  param: string | null;
  code: string | null;
}

export interface RejectionDetails {
  status?: number;
  type?: string;
  param?: string;
  code?: string;
  retryAfterMs?: number;
}

/** Thrown by a check, and turned into an HTTP error before it can leave the server. */
export class Rejection extends Error {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly error: WireError;

  constructor(message: string, details: RejectionDetails = {}) {
    super(message);
    const { status = 400, type = 'invalid_request_error', param, code, retryAfterMs: ms } = details;
    this.headers = ms === undefined ? {} : { 'retry-after-ms': `${ms}`, 'retry-after': `${Math.ceil(ms / 1000)}` };
    this.status = status;
    this.error = { message, type, param: param ?? null, code: code ?? null };
  }
}

export function unknownParameter(param: string): Rejection {
  return new Rejection(`Unknown parameter: '${param}'.`, { param, code: 'unknown_parameter' });
}

export function missingParameter(param: string): Rejection {
  return new Rejection(`Missing required parameter: '${param}'.`, { param, code: 'missing_required_parameter' });
}

/** `code` is one of OpenAI's, such as `invalid_type` or `string_above_max_length`. */
export function invalidParameter(param: string, code: string, expected: string): Rejection {
  return new Rejection(`Invalid '${param}': expected ${expected}.`, { param, code });
}
