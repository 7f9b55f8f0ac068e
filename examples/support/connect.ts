import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';

export interface Connection {
  client: ResponsesClient;
  model: string;
  scripted: boolean;
  close(): Promise<void>;
}

/** A client for the server that the environment names or, without one, for a loopback server that plays `script`. */
export async function connect(...[script, options]: Parameters<typeof scriptedServer>): Promise<Connection> {
  const [baseURL, apiKey, model] = ['BASE_URL', 'API_KEY', 'MODEL'].map((name) =>
    process.env[`OPENAI_${name}`]?.trim(),
  );
  if ((baseURL || apiKey) && model) {
    const client = new ResponsesClient();
    console.log(`Talking to ${model} at ${client.baseURL}.\n`);
    return { client, model, scripted: false, close: async () => {} };
  }
  const missing = baseURL || apiKey ? 'OPENAI_MODEL too' : 'OPENAI_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY';
  console.log(`These replies are scripted: no model is running. For a real one, set ${missing}.\n`);
  const server = scriptedServer(script, { delayMs: 15, ...options });
  await server.listen();
  return {
    client: new ResponsesClient(server.clientOptions),
    model: 'scripted',
    scripted: true,
    close: () => server.close(),
  };
}
