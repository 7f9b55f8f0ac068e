import { defineTool, Thread } from 'responses-client/agent';
import { z } from 'zod';

/**
 * The program that made the recordings in this folder. Later releases send other bytes for it, and must still be
 * answered. Change it only to follow an upgrade step in CHANGELOG.md.
 */

const model = 'test-model';
const history = [
  { role: 'developer', content: 'Answer in French.' },
  { role: 'user', content: 'Hello' },
  { role: 'assistant', content: 'Bonjour.' },
  { role: 'user', content: [{ type: 'input_text', text: 'And again?' }] },
];

const booking = z.object({ kind: z.literal('booking'), day: z.iso.date(), note: z.string().nullish() });

const crm = {
  type: 'mcp',
  server_label: 'crm',
  server_url: 'https://mcp.invalid/s/made-up-path-key/mcp?token=made-up-query-key&region=eu',
  authorization: 'made-up-oauth-token',
  headers: { 'x-team': 'made-up-team-key' },
  require_approval: 'never',
};

const tools = [
  defineTool({ name: 'book', parameters: booking, execute: ({ day }) => ({ booked: day }) }),
  defineTool({
    name: 'invoice',
    execute() {
      throw new Error('The ledger is closed.');
    },
  }),
];

export const PROGRAM = {
  async messages(client) {
    const plain = await client.create({ model, input: history });
    return [plain.output_text, (await client.stream({ model, input: history }).final()).output_text];
  },

  async parse(client) {
    const ask = { model, input: [{ role: 'user', content: 'Book the first of May.' }], schema: booking };
    const answers = [await client.parse(ask), await client.parse({ ...ask, mode: 'tool' })];
    return answers.map(({ output_parsed }) => output_parsed);
  },

  async mcp(client) {
    return (await client.create({ model, input: 'Who is our oldest customer?', tools: [crm] })).output_text;
  },

  async tokens(client) {
    return (await client.countTokens({ model, input: history })).input_tokens;
  },

  async turn(client) {
    const thread = new Thread(client, { model, tools, history: history.slice(0, 3) });
    return (await thread.send('Book the first of May, and bill me.').final()).text;
  },
};
