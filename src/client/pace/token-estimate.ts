const CHARACTERS_PER_TOKEN = 4;
const BASE64 = ';base64,';
/** An image costs by its pixels, and about this much. By its characters, one photo would use up a minute's limit. */
const TOKENS_PER_ATTACHMENT = 1000;

/** What a request counts for against a limit on tokens: its output limit, or a guess from its size if that is more. */
export function estimateTokens(body: object | undefined, json: string | { tokens: number } = ''): number {
  const limit = body && 'max_output_tokens' in body ? Number(body.max_output_tokens) : 0;
  const tokens = typeof json === 'string' ? tokensIn(json) : json.tokens;
  return Math.ceil(Math.max(Number.isFinite(limit) ? limit : 0, tokens));
}

/** A guess at the tokens in JSON, or in any stretch of it that cuts no string. */
export function tokensIn(json: string): number {
  let tokens = json.length / CHARACTERS_PER_TOKEN;
  let start = json.indexOf(BASE64);
  while (start !== -1) {
    const end = json.indexOf('"', start);
    tokens -= Math.max((end - start) / CHARACTERS_PER_TOKEN - TOKENS_PER_ATTACHMENT, 0);
    start = json.indexOf(BASE64, end);
  }
  return tokens;
}
