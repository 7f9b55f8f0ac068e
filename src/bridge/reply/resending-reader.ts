import type { Limits } from '../../core/limits.ts';
import { ResponsesError } from '../../errors.ts';
import type { WireResponse } from '../../protocol/response.ts';
import type { Body } from '../../transport/body/body.ts';
import type { UpstreamCall } from '../upstream-call.ts';
import type { ReplyConverter } from './reply-converter.ts';
import { ReplyReader } from './reply-reader.ts';

/** Some servers send a 200 before they look at the request. Their rejection gets the fallbacks that a 400 gets. */
export class ResendingReader {
  readonly #upstream: UpstreamCall;
  readonly #converter: ReplyConverter;
  readonly #limits: Limits;
  #body: Body;
  #reader: ReplyReader;
  #dropped = false;

  constructor(upstream: UpstreamCall, body: Body, converter: ReplyConverter, limits: Limits) {
    this.#upstream = upstream;
    this.#converter = converter;
    this.#limits = limits;
    this.#body = body;
    this.#reader = new ReplyReader(body, converter, limits);
  }

  /** Converts the next piece of the reply. Gives the response after the last, and throws if the reply failed. */
  async advance(): Promise<WireResponse | undefined> {
    try {
      return await this.#reader.advance();
    } catch (error) {
      if (!(error instanceof ResponsesError) || this.#converter.hasBegun) throw error;
      this.#body = (await this.#upstream.resend(error)).body;
      if (this.#dropped) {
        this.#body.drop();
        throw error;
      }
      this.#converter.forgetReply();
      this.#reader = new ReplyReader(this.#body, this.#converter, this.#limits);
      return undefined;
    }
  }

  drop(): void {
    this.#dropped = true;
    this.#body.drop();
  }
}
