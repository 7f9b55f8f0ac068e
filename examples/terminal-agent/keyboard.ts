import { createInterface } from 'node:readline';

export interface Keyboard {
  /** The next line, or `undefined` once the input has ended. */
  ask(prompt: string): Promise<string | undefined>;
  close(): void;
}

/** `onLine` is offered each line typed at a terminal. Piped lines all come at once, so they only answer questions. */
export function openKeyboard(onInterrupt: () => void, onLine: (line: string) => boolean): Keyboard {
  const { stdin: input, stdout: output } = process;
  const readline = createInterface({ input, output, terminal: Boolean(input.isTTY && output.isTTY) });
  const lines: string[] = [];
  let ended = false;
  let wake = (): void => {};
  readline.on('line', (line) => {
    if (input.isTTY && onLine(line)) return;
    lines.push(line);
    wake();
  });
  readline.on('close', () => {
    ended = true;
    wake();
  });
  readline.on('SIGINT', onInterrupt);
  process.on('SIGINT', onInterrupt);

  return {
    async ask(prompt) {
      // A line that was typed before the question appeared must not approve anything.
      if (input.isTTY) lines.length = 0;
      readline.setPrompt(prompt);
      if (ended) output.write(prompt);
      else readline.prompt();
      if (lines.length === 0 && !ended) await new Promise<void>((resolve) => (wake = resolve));
      const line = lines.shift();
      if (line === undefined || !input.isTTY) output.write(`${line ?? '(no input)'}\n`);
      return line;
    },
    close() {
      process.off('SIGINT', onInterrupt);
      readline.close();
    },
  };
}
