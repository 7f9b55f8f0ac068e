// A thread that outgrows a small context window, takes a message in mid-turn, and is stored as it goes.
import { defineTool, Thread, type ThreadOptions, type ToolContext } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { connect } from './support/connect.ts';

interface Operator {
  host: string;
}

const { client, model, close } = await connect(
  [reply.functionCall('read_log'), 'The disk filled up at 03:12.', 'Der Datenträger war um 03:12 voll.'],
  { dialect: 'llama.cpp', contextWindow: 4096 },
);

const readLog = defineTool({
  name: 'read_log',
  description: "Gives the whole of last night's log.",
  execute: (_, { context }: ToolContext<Operator>) => `${`${context.host} ok\n`.repeat(20_000)}03:12 disk full`,
});

const database = new Map<string, string>();
const options: ThreadOptions<Operator> = {
  model,
  tools: [readLog],
  // After three steps the model has to answer with what it has.
  prepareStep: ({ index }) => (index >= 3 ? { tools: [] } : undefined),
  onCheckpoint: (thread) => database.set(thread.id, JSON.stringify(thread)),
};

const thread = new Thread(client, options);
const turn = thread.send('Why did the backup fail?', { context: { host: 'db-1' } });
let steered = false;
for await (const text of turn.text()) {
  process.stdout.write(text);
  if (!steered) steered = turn.steer('Now say that in German.');
}

const stored = Thread.restore(client, database.get(thread.id), options);
console.log(`\n\nThe stored history has ${JSON.stringify(stored.history).length} characters.`);
console.log(`The last request had ${(await turn.final()).responses.at(-1)?.usage?.input_tokens} tokens.`);
await close();
