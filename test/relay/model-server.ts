import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { onTestFinished } from 'vitest';

/** A scripted server on a socket, which sends each text as one delta. It closes with the test. */
export async function modelServer(script) {
  const server = await scriptedServer(script, { split: (text) => [text] }).listen();
  onTestFinished(() => server.close());
  const client = (options = {}) => new ResponsesClient({ ...server.clientOptions, ...options });
  return { client, requests: server.requests };
}
