import { ResponsesError, readStream } from 'responses-client/stream';

// index.html has each of these.
const log = document.querySelector('#log') as HTMLElement;
const form = document.querySelector('form') as HTMLFormElement;
const box = document.querySelector('input') as HTMLInputElement;
const send = document.querySelector('#send') as HTMLButtonElement;
const stop = document.querySelector('#stop') as HTMLButtonElement;

const messages: { role: 'user' | 'assistant'; content: string }[] = [];
let running: AbortController | undefined;

stop.addEventListener('click', () => running?.abort());

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const content = box.value.trim();
  if (!content || running) return;
  box.value = '';
  messages.push({ role: 'user', content });
  show('user', content);

  running = new AbortController();
  [send.disabled, stop.disabled] = [true, false];
  await answer(running.signal);
  running = undefined;
  [send.disabled, stop.disabled] = [false, true];
  box.focus();
});

async function answer(signal: AbortSignal): Promise<void> {
  const bubble = show('assistant', '');
  try {
    const headers = { 'content-type': 'application/json' };
    const reply = await fetch('/chat', { method: 'POST', headers, body: JSON.stringify(messages), signal });
    const stream = readStream(reply, { signal });
    for await (const text of stream.text()) {
      // append() makes a text node, so markup from the model is shown and never run.
      bubble.append(text);
      bubble.scrollIntoView({ block: 'end' });
    }
    const { status, output } = await stream.final();
    const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
    for (const part of parts) if (part.type === 'refusal') bubble.append(part.refusal);
    if (status === 'incomplete') show('note', 'The answer was cut short.');
  } catch (error) {
    if (signal.aborted) show('note', 'Stopped.');
    else show('error', describe(error)).setAttribute('role', 'alert');
  }
  if (bubble.textContent) messages.push({ role: 'assistant', content: bubble.textContent });
  else bubble.remove();
}

function describe(error: unknown): string {
  if (!(error instanceof ResponsesError)) return 'The server could not be reached. Try again.';
  return error.retryable ? `${error.message} Try again.` : error.message;
}

function show(kind: 'user' | 'assistant' | 'note' | 'error', text: string): HTMLElement {
  const line = Object.assign(document.createElement('p'), { className: kind, textContent: text });
  log.append(line);
  line.scrollIntoView({ block: 'end' });
  return line;
}
