import { tryParseJson } from '../../core/json.ts';
import { hasLongNumber, numbersAndBrackets } from '../../core/long-numbers.ts';

const UNQUOTED_ARGUMENTS = /"arguments"\s*:\s*(?=[[{])/g;

/**
 * The value of a chunk or a whole completion, or `undefined` if it is not JSON. Some servers send a call's arguments as
 * an object. If parsing would round a number in there, they are read as the text that other servers send.
 */
export function parseChunk(json: string): unknown {
  const chunk = tryParseJson(json);
  const mayLoseDigits = chunk !== undefined && json.search(UNQUOTED_ARGUMENTS) >= 0 && hasLongNumber(json);
  return mayLoseDigits ? tryParseJson(withQuotedArguments(json)) : chunk;
}

function withQuotedArguments(json: string): string {
  const starts = new Set(Array.from(json.matchAll(UNQUOTED_ARGUMENTS), (match) => match.index + match[0].length));
  let quoted = '';
  let copied = 0;
  let depth = 0;
  for (const { token, at } of numbersAndBrackets(json)) {
    if (depth === 0) {
      if (!starts.has(at)) continue;
      quoted += json.slice(copied, at);
      copied = at;
    }
    if (token === '{' || token === '[') depth++;
    else if ((token === '}' || token === ']') && --depth === 0) {
      quoted += JSON.stringify(json.slice(copied, at + 1));
      copied = at + 1;
    }
  }
  return quoted + json.slice(copied);
}
