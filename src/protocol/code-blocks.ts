/** A fenced block in Markdown, from the start of its first line to the end of its last. */
export interface CodeBlock {
  start: number;
  end: number;
  /** What a line after the block must begin with to stay in the same list item or quote. */
  indent: string;
}

const FENCE_LINE = /^([ \t>]*)((?:(?:[-*+]|\d+[.)])[ \t]+)*)(`{3,}(?=[^`\n]*$)|~{3,})(.*)/gm;

/** The fenced blocks that have both of their fences, in order. */
export function codeBlocksIn(markdown: string): CodeBlock[] {
  const blocks: CodeBlock[] = [];
  let open: { start: number; fence: string; column: number } | undefined;
  for (const match of markdown.matchAll(FENCE_LINE)) {
    const [line, indent = '', bullets = '', fence = '', rest = ''] = match;
    if (!open) open = { start: match.index, fence, column: indent.length + bullets.length };
    // A fence that is shorter, has other text on its line or stands four columns further in is a line of the code.
    else if (fence.startsWith(open.fence) && (bullets + rest).trim() === '' && indent.length < open.column + 4) {
      blocks.push({ start: open.start, end: match.index + line.length, indent });
      open = undefined;
    }
  }
  return blocks;
}
