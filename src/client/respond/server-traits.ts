import type { ResponsesError } from '../../errors.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { InputMeter } from './traits/input-meter.ts';

/** What a server takes without a word and then does not do. */
export interface Traits {
  /** The server, for messages. */
  readonly name: string;
  /** It ignores `previous_response_id` and `conversation`. */
  readonly keepsNoState?: true;
  /** The model gets only the tools of type `function`. */
  readonly onlyFunctions?: true;
  /** A `developer` message is lost if the model's template does not know that role. */
  readonly dropsDeveloperMessages?: true;
  /** It ignores `text.format`, and reads Chat's `response_format`, under which the model can call no tool. */
  readonly readsChatFormat?: true;
  /** It holds the model to JSON only where there is a schema, so `json_object` does nothing. */
  readonly needsSchemaForJson?: true;
  /** It cuts an input that does not fit. This path, beside `/v1`, tells the window of each loaded model. */
  readonly windowsPath?: string;
}

const NONE: Traits = { name: 'The server' };

const LLAMA_CPP: Traits = {
  name: 'llama.cpp',
  keepsNoState: true,
  onlyFunctions: true,
  readsChatFormat: true,
  needsSchemaForJson: true,
};

const OLLAMA: Traits = {
  name: 'Ollama',
  keepsNoState: true,
  onlyFunctions: true,
  dropsDeveloperMessages: true,
  needsSchemaForJson: true,
  windowsPath: '/api/ps',
};

/** Marks a reply that says nothing of the server that is answering now, such as one from an old recording. */
export const NO_TRAITS_HEADER = 'x-responses-client-no-traits';

/** What one client has learned of its server. No other file tells one server from another. */
export class ServerTraits {
  /** The traits that the latest reply showed. A gateway can have several servers behind it, so they can change. */
  known: Traits = NONE;
  readonly meter = new InputMeter();

  /** Takes note of a response, which may have only just opened, and gives the traits of whatever made it. */
  learnFromReply(response: ModelResponse): Traits {
    this.known = traitsShownBy(response);
    return this.known;
  }

  /** Takes note of a rejection, if it shows anything. */
  learnFromRejection({ http, message, param }: ResponsesError): void {
    if (namesLlamaCpp(http)) this.known = LLAMA_CPP;
    else if (/input\[\d+\]: unknown input item type: "/.test(message)) this.known = OLLAMA;
    else if (param === 'response_format') this.known = NONE;
    // llama.cpp's own words, for when a proxy has replaced its header.
    else if (message.includes("Cannot determine type of 'item'")) this.known = LLAMA_CPP;
  }
}

const learned = new WeakMap<object, ServerTraits>();

export function traitsOf(client: object): ServerTraits {
  const traits = learned.get(client) ?? new ServerTraits();
  learned.set(client, traits);
  return traits;
}

export function showsNoTraits({ http }: ModelResponse): boolean {
  return http?.headers[NO_TRAITS_HEADER] !== undefined;
}

function traitsShownBy(response: ModelResponse): Traits {
  if (showsNoTraits(response)) return NONE;
  if (namesLlamaCpp(response.http) || looksLikeLlamaCpp(response)) return LLAMA_CPP;
  return looksLikeOllama(response) ? OLLAMA : NONE;
}

function namesLlamaCpp(http: HttpInfo | undefined): boolean {
  return http?.headers.server === 'llama.cpp';
}

/** A proxy can replace the header, and a browser hides it. Other servers' ids of this length are in lower case. */
function looksLikeLlamaCpp({ id, store, tools }: ModelResponse): boolean {
  return store === undefined && tools === undefined && /^resp_(?=.*[a-z])(?=.*[A-Z])[a-zA-Z\d]{32}$/.test(id);
}

/** Ollama names itself nowhere. Its ids are random numbers below a million; a short one could be a mock's count. */
function looksLikeOllama(response: ModelResponse): boolean {
  const { id, store, previous_response_id: previous, truncation } = response;
  if (store !== false || previous !== null || !truncation) return false;
  const hasItsFields = 'presence_penalty' in response && !('prompt_cache_retention' in response);
  return /^resp_[1-9]\d{3,5}$/.test(id) || (/^resp_\d{1,3}$/.test(id) && hasItsFields);
}
