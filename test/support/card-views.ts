/** A view of each kind with every field set. `text` replaces all of its free text. */
export const callViews = (text) => ({
  generic: {
    card: 'generic',
    title: text ?? 'Look up',
    kind: 'read',
    rawInput: text ?? { id: 7 },
    content: [{ type: 'text', text: text ?? 'From the index' }],
    locations: [{ path: text ?? 'a.ts', line: 3 }],
  },
  terminal: { card: 'terminal', title: text ?? 'npm test', description: text ?? 'Run the tests', cwd: text ?? 'app' },
  diff: {
    card: 'diff',
    title: text ?? 'Edit a.ts',
    diffs: [{ path: text ?? 'a.ts', oldText: `${text ?? 'one'}\ntwo\n`, newText: `${text ?? 'one'}\n${text ?? 2}\n` }],
    locations: [{ path: text ?? 'a.ts' }],
  },
});

export const resultViews = (text) => ({
  generic: { card: 'generic', title: text ?? 'Found', content: [{ type: 'text', text: text ?? 'Seven' }] },
  exited: { card: 'terminal', output: text ?? '1 failed\n', exitCode: 1 },
  killed: { card: 'terminal', title: text ?? 'Tests', signal: text ?? 'SIGTERM' },
  diff: { card: 'diff', diffs: [{ path: text ?? 'b.ts', oldText: null, newText: text ?? 'new\n' }] },
  matches: {
    card: 'search',
    shape: 'matches',
    files: [{ path: text ?? 'a.ts', matches: [9, 10].map((lineNumber) => ({ lineNumber, line: text ?? 'TODO' })) }],
    truncated: true,
    total: 5,
  },
  paths: { card: 'search', shape: 'paths', paths: [text ?? 'a.ts'], truncated: false, total: 1 },
  read: {
    card: 'read',
    path: text ?? 'a.ts',
    offset: 2,
    lines: [2, 3].map((number) => ({ number, text: text ?? 'code' })),
    totalLines: 8,
    lang: 'ts',
    content: [{ type: 'text', text: text ?? 'code\ncode' }],
  },
  sources: {
    card: 'web',
    kind: 'search',
    sources: [
      {
        url: text ?? 'https://example.com',
        title: text ?? 'Example',
        snippet: text ?? 'A page',
        publishedAt: text ?? '2026-01-02',
      },
    ],
    answer: text ?? 'Yes',
    truncated: true,
  },
  fetched: { card: 'web', kind: 'fetch', url: text ?? 'https://example.com', statusCode: 404, truncated: true },
});
