import { usageError } from '../errors.ts';
import { type NodeResponse, writeResponse } from '../serve/write-response.ts';

/**
 * Writes a web `Response`, such as that of `relayTurn()` or `LiveTurns`, to the response of Express or `node:http`. It
 * resolves when that is over. A page that leaves cancels the body.
 *
 * @example
 * app.post('/chat', (req, res) => pipeResponse(res, relayTurn(thread.send(req.body.text))));
 */
export async function pipeResponse(outgoing: NodeResponse, response: Response | Promise<Response>): Promise<void> {
  if (typeof outgoing?.writeHead !== 'function') {
    throw usageError('pipeResponse() takes a Node response, then a web Response: pipeResponse(res, relayTurn(turn)).');
  }
  const ready = await response;
  if (typeof ready?.headers?.has !== 'function') {
    throw usageError('pipeResponse() writes a web Response. Pass a turn through relayTurn() first.');
  }
  try {
    await writeResponse(outgoing, ready);
  } catch (error) {
    // To end the response would pass a part of the body off as the whole.
    outgoing.destroy?.();
    throw error;
  }
}
