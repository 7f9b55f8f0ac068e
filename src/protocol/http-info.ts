/** One of the server's rate limits, as of this reply. */
export interface RateLimit {
  /** How many the window allows. */
  limit?: number;
  /** How many are left. */
  remaining?: number;
  /** Time until the allowance is whole again. */
  resetMs?: number;
}

/** What an HTTP reply said outside its body. */
export interface HttpInfo {
  /** Which server answered: the client's `baseURL`, without credentials or a query. Absent from `readStream()`. */
  baseURL?: string;
  /** The HTTP status. */
  status: number;
  /** The reply's headers, under lower-case names. */
  headers: Record<string, string>;
  /** The id to quote to the server's operator, from whichever header this server uses. */
  requestId?: string;
  /** The rate-limit headers, parsed. Both parts are empty when the server sends none. */
  rateLimits: { requests: RateLimit; tokens: RateLimit };
}
