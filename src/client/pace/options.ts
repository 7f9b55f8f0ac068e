/** Rates to stay under, for each key and model. They hold besides whatever the server's headers say. */
export interface PaceOptions {
  /** How many attempts may start in a minute. */
  requestsPerMinute?: number | undefined;
  /** How many tokens. A request counts as its `max_output_tokens` or a quarter of its characters, whichever is more. */
  tokensPerMinute?: number | undefined;
}
