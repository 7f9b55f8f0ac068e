import fc from 'fast-check';
import { hostedCards, renderCard } from 'responses-client/cards';
import { expect, test } from 'vitest';
import { hostedCard } from '../../src/cards/hosted.ts';

const text = (text) => ({ card: 'generic', content: text ? [{ type: 'text', text }] : [] });
const generic = (title, fields) => ({ card: 'generic', title, ...fields });
const web = (sources) => ({ card: 'web', kind: 'search', sources, truncated: false });
const done = (type, fields) => ({ type, status: 'completed', ...fields });
const shell = (...commands) => done('shell_call', { call_id: 'c', action: { commands } });
const ran = (...output) => done('shell_call_output', { call_id: 'c', output });
const exit = (exit_code, stdout = '', stderr = '') => ({ stdout, stderr, outcome: { type: 'exit', exit_code } });
const patch = (type, diff) => done('apply_patch_call', { call_id: 'c', operation: { type, path: 'a', diff } });
const patched = (status, output) => ({ type: 'apply_patch_call_output', call_id: 'c', status, output });
const mcp = (fields) => ({ type: 'mcp_call', server_label: 'dice', name: 'roll', arguments: '{"n":2}', ...fields });
const roll = generic('dice: roll', { rawInput: { n: 2 } });
const locations = [{ path: 'a' }];
const hunks = [
  { path: 'a', oldText: 'keep\n\nold\n', newText: 'keep\n\nnew\n' },
  { path: 'a', oldText: '-- gone\n', newText: '' },
];
const created = { card: 'diff', title: 'Write a', diffs: [{ path: 'a', oldText: null, newText: 'x\n\n' }], locations };

const cases = {
  'a web search, with each page once': [
    [
      done('web_search_call', {
        action: { type: 'search', queries: ['a', 'b'], sources: [{ url: 'u1' }, { url: 'u2' }, { type: 'api' }] },
        results: [
          { type: 'text_result', url: 'u1', title: 'One', snippet: null },
          { type: 'image_result', image_url: 'i', source_website_url: 'u3', caption: 'Cat' },
        ],
      }),
    ],
    generic('a, b', { kind: 'search' }),
    web([{ url: 'u1', title: 'One' }, { url: 'u3', title: 'Cat' }, { url: 'u2' }]),
  ],
  'a web search that has just begun': [
    [{ type: 'web_search_call', status: 'searching' }],
    generic('Search the web', { kind: 'search' }),
  ],
  'a web search that the server never marks as finished': [
    [{ type: 'web_search_call', status: 'searching', action: { type: 'search', query: 'a' } }],
    generic('a', { kind: 'search' }),
    web([]),
  ],
  'a web search that failed': [
    [{ type: 'web_search_call', status: 'failed', action: { type: 'search', query: 'a' } }],
    generic('a', { kind: 'search' }),
    text('Error: The call failed.'),
  ],
  'an opened page, with no invented HTTP status': [
    [done('web_search_call', { action: { type: 'open_page', url: 'u' } })],
    generic('u', { kind: 'fetch' }),
    text(),
  ],
  'a search within a page': [
    [done('web_search_call', { action: { type: 'find_in_page', url: 'u', pattern: 'p' } })],
    generic('Find "p" in u', { kind: 'search' }),
    text(),
  ],
  'a file search': [
    [done('file_search_call', { queries: ['q'], results: [{ filename: 'a' }, { filename: 'a' }, { file_id: 'f' }] })],
    generic('q', { kind: 'search' }),
    { card: 'search', shape: 'paths', paths: ['a', 'f'], truncated: false, total: 2 },
  ],
  'a file search whose results were not asked for': [
    [done('file_search_call', { queries: ['q'], results: null })],
    generic('q', { kind: 'search' }),
    text(),
  ],
  'code with its logs': [
    [
      done('code_interpreter_call', {
        code: '1+1',
        outputs: [
          { type: 'logs', logs: '2' },
          { type: 'image', url: 'data:' },
        ],
      }),
    ],
    generic('Run code', { kind: 'execute', rawInput: '1+1' }),
    text('2\n[image]'),
  ],
  'code that was cut off': [
    [{ type: 'code_interpreter_call', status: 'incomplete', code: '' }],
    generic('Run code', { kind: 'execute' }),
    text('Error: The call was cut off before it finished.'),
  ],
  'a shell call that nobody has run': [[shell('ls')], { card: 'terminal', title: 'ls' }],
  'a shell call whose output is only announced': [[shell('ls'), ran()], { card: 'terminal', title: 'ls' }],
  'commands of which the first fails': [
    [shell('a', 'b'), ran(exit(2, 'out', 'err\n'), exit(0, 'ok'))],
    { card: 'terminal', title: 'a\nb' },
    { card: 'terminal', output: 'out\nerr\nok', exitCode: 2 },
  ],
  'commands of which one times out': [
    [shell('a', 'b'), ran(exit(0), { stdout: 'so far', stderr: '', outcome: { type: 'timeout' } })],
    { card: 'terminal', title: 'a\nb' },
    { card: 'terminal', output: 'so far\n[timed out]' },
  ],
  'a local shell call, answered by id': [
    [
      done('local_shell_call', {
        call_id: 'c',
        action: { command: ['echo', "it's", ''], env: { A: 'b c' }, working_directory: 'app', user: null },
      }),
      { type: 'local_shell_call_output', id: 'c', output: "it's" },
    ],
    { card: 'terminal', title: `A='b c' echo 'it'\\''s' ''`, cwd: 'app' },
    { card: 'terminal', output: "it's" },
  ],
  'an applied patch, hunk by hunk': [
    [patch('update_file', '@@ def f\n keep\n\n-old\n+new\n@@\n--- gone\n*** End of File\n'), patched('completed')],
    { card: 'diff', title: 'Edit a', diffs: hunks, locations },
    { card: 'diff', diffs: hunks },
  ],
  'a patch that failed': [
    [patch('create_file', '+x\n+\n'), patched('failed', 'Exists')],
    created,
    text('Error: Exists'),
  ],
  'a deletion': [
    [patch('delete_file'), patched('completed')],
    generic('Delete a', { kind: 'delete', locations }),
    text(),
  ],
  'an MCP call with no status, running': [[mcp({ output: null })], roll],
  'an MCP call with no status, finished': [[mcp({ output: '7' })], roll, text('7')],
  'an MCP error as text': [[mcp({ error: 'Down' })], roll, text('Error: Down')],
  'an MCP error as an object': [[mcp({ error: { type: 'http_error', message: 'Down' } })], roll, text('Error: Down')],
  'an MCP error as content': [[mcp({ error: { content: [{ type: 'text', text: 'No' }] } })], roll, text('Error: No')],
  'an MCP call that awaits approval': [[mcp({ type: 'mcp_approval_request', id: 'r' })], roll],
  'an MCP call that was denied': [
    [
      mcp({ type: 'mcp_approval_request', id: 'r' }),
      { type: 'mcp_approval_response', approval_request_id: 'r', approve: false, reason: 'No' },
    ],
    roll,
    text('Denied: No'),
  ],
  "an MCP server's tools": [
    [{ type: 'mcp_list_tools', server_label: 'dice', tools: [{ name: 'a' }, { name: 'b' }] }],
    generic('dice: list tools'),
    text('a\nb'),
  ],
  'an image, without its bytes': [
    [{ type: 'image_generation_call', status: 'generating', result: 'AAAA', revised_prompt: 'A cat' }],
    generic('Generate an image'),
    text('A cat'),
  ],
  "a vendor's own tool": [
    [done('x_search_call', { call_id: '', name: 'x_search', arguments: '{"q":1}' })],
    generic('x_search', { rawInput: { q: 1 } }),
    text(),
  ],
  'a malformed item': [[done('shell_call', { call_id: 'c', action: null })], generic('shell_call')],
};

test.each(Object.entries(cases))('the card of %s', (_, [items, call, result]) => {
  const card = result ? { call, result } : { call };
  expect(hostedCards(items)).toStrictEqual([{ item: items[0], ...card }]);
  expect(hostedCard(...items)).toStrictEqual(card);
});

test("messages, the application's own calls and results without a call have no card", () => {
  const items = [{ role: 'user', content: 'Hi' }, done('function_call'), done('custom_tool_call'), ran(exit(0)), null];
  expect(hostedCards(items)).toEqual([]);
});

test('a reused call_id pairs each result with its own call', () => {
  const cards = hostedCards([shell('a'), shell('b'), patched('failed'), ran(exit(1)), shell('c'), ran(exit(0))]);
  expect(cards.map(({ result }) => result?.exitCode)).toEqual([undefined, 1, 0]);
});

test('an item gets a card that can be drawn whatever one of its fields holds', () => {
  const lists = Object.values(cases).map(([items]) => items);
  fc.assert(
    fc.property(fc.constantFrom(...lists), fc.nat(), fc.nat(), fc.jsonValue(), (original, which, field, value) => {
      const items = structuredClone(original);
      const item = items[which % items.length];
      const keys = Object.keys(item).filter((key) => key !== 'type');
      item[keys[field % keys.length]] = value;
      expect(hostedCards(items).map((card) => renderCard(card, { color: false })[0])).toEqual(['┌']);
    }),
    { numRuns: 1000 },
  );
});
