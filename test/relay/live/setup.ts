import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { reply, scriptedServer } from 'responses-client/testing';

export const NAME = { owner: 'ada', id: 'chat-1' };

/** A promise that a test resolves. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export function threadOn(script, options = {}, serverOptions = {}) {
  const server = scriptedServer(script, serverOptions);
  return { server, thread: new Thread(new ResponsesClient(server.clientOptions), { model: 'm', ...options }) };
}

export const says = (text) => () => threadOn([text]).thread.send('Hi');

/** A turn that says "Looking.", waits in a tool until `finish()` or an abort, and then says "Found it." */
export function pausedTurn(options = {}) {
  const [reached, finish] = [gate(), gate()];
  const look = defineTool({
    name: 'look',
    execute(_, context) {
      reached.open(context);
      context.signal.addEventListener('abort', finish.open);
      return finish.opened;
    },
  });
  const { thread } = threadOn([['Looking.', reply.functionCall('look')], 'Found it.'], { tools: [look], ...options });
  return { thread, begin: () => thread.send('Hi'), inTool: reached.opened, finish: finish.open };
}

/** The result of the turn in a response, or its error. */
export async function outcomeOf(response) {
  return readTurn(await response)
    .final()
    .catch((error) => error);
}

export async function textOf(response) {
  let whole = '';
  for await (const text of readTurn(await response).text()) whole += text;
  return whole;
}
