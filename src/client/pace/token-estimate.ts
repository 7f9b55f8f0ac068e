/** Every server has a tokenizer of its own, so sizes are counted in characters. This is their usual ratio. */
export const CHARACTERS_PER_TOKEN = 4;
/** An image costs by its pixels, and about this much. By its characters, one photo would use up a minute's limit. */
export const TOKENS_PER_ATTACHMENT = 1000;
/** Where encoded data starts: in a data URL, or bare in a field. Some of these fields can hold words too. */
const ENCODED_DATA = /;base64,|"(?:result|file_data|data|encrypted_content)":"[\w+/=-]{64}/g;

/** What a request counts for against a limit on tokens: its output limit, or a guess from its size if that is more. */
export function estimateTokens(body: object | undefined, json: string | { tokens: number } = ''): number {
  const limit = body && 'max_output_tokens' in body ? Number(body.max_output_tokens) : 0;
  const tokens = typeof json === 'string' ? tokensIn(json) : json.tokens;
  return Math.ceil(Math.max(Number.isFinite(limit) ? limit : 0, tokens));
}

/** A guess at the tokens in JSON, or in any stretch of it that cuts no string. */
export function tokensIn(json: string): number {
  let tokens = json.length / CHARACTERS_PER_TOKEN;
  const starts = new RegExp(ENCODED_DATA);
  for (let start = starts.exec(json); start; start = starts.exec(json)) {
    const end = json.indexOf('"', starts.lastIndex);
    if (end === -1) break;
    tokens -= Math.max((end - start.index) / CHARACTERS_PER_TOKEN - TOKENS_PER_ATTACHMENT, 0);
    // The data can be megabytes, and need not be searched.
    starts.lastIndex = end;
  }
  return tokens;
}
