import { useCallback, useEffect, useState } from 'react';
import { ResponsesError, readTurn, type TranscriptEntry } from 'responses-client/page';
import type { Action } from '../action.ts';

/** What the page has to say about how the last turn ended. */
export interface Notice {
  text: string;
  isError: boolean;
}

/** The chat at `url`: its entries, and the turn that is running in it. */
export function useTurns(url: string) {
  const [entries, setEntries] = useState<TranscriptEntry[]>([]);
  const [activity, setActivity] = useState<'loading' | 'answering' | 'idle'>('loading');
  const [notice, setNotice] = useState<Notice>();
  /** An action of which the thread has kept nothing, so that "Try again" has to send it again. */
  const [unsent, setUnsent] = useState<Action>();

  /** Lays a turn over the entries from before it. A turn can change one of those, such as the call that it approves. */
  const show = useCallback(async (response: Response, before: TranscriptEntry[], action?: Action) => {
    const turn = readTurn(response);
    setActivity('answering');
    try {
      for await (const _ of turn) {
        setEntries([...new Map([...before, ...turn.snapshot].map((entry) => [entry.key, entry])).values()]);
      }
    } catch (error) {
      if (turn.snapshot.length === 0) setUnsent(action);
      throw error;
    }
    const { status } = await turn.final();
    if (status !== 'completed' && status !== 'awaiting_approval') {
      setNotice({ text: 'The answer was cut short.', isError: false });
    }
  }, []);

  /** Gets the saved transcript first and the turn second, so that a turn which ends between the two is not missed. */
  const catchUp = useCallback(async () => {
    const saved = await fetch(url);
    if (!saved.ok) throw new Error(await saved.text());
    const transcript: TranscriptEntry[] = await saved.json();
    setEntries(transcript);
    const response = await fetch(`${url}/turn`);
    if (response.status !== 204) await show(response, transcript);
  }, [url, show]);

  const run = useCallback(async (work: () => Promise<void>) => {
    setActivity('loading');
    setNotice(undefined);
    setUnsent(undefined);
    await work().catch((error) => setNotice(noticeOf(error)));
    setActivity('idle');
  }, []);

  useEffect(() => void run(catchUp), [run, catchUp]);

  const post = (action: Action) =>
    run(async () => {
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(action) };
      const response = await fetch(`${url}/turn`, request).catch((error) => {
        setUnsent(action);
        throw error;
      });
      if (response.status === 409) {
        await catchUp();
        setUnsent(action);
        return setNotice({ text: 'That was not sent, because another answer was being written.', isError: true });
      }
      const retried = entries.find(({ key }) => action.type === 'retry' && key === action.key);
      if (!response.ok || retried?.type !== 'message') return show(response, entries, action);
      // The server has dropped that message with all after it, so its key cannot be used a second time.
      const resend: Action = { type: 'send', text: retried.text, image: retried.attachments?.[0]?.url };
      await show(response, entries.slice(0, entries.indexOf(retried)), resend);
    });

  // Closing the connection would leave the turn running. The reader fails with `aborted` once it has stopped.
  const stop = () => fetch(`${url}/turn`, { method: 'DELETE' }).catch((error) => setNotice(noticeOf(error)));

  const question = entries.findLast((entry) => entry.type === 'message' && entry.role === 'user');
  const again: Action | undefined = unsent ?? (question && { type: 'retry', key: question.key });
  return { entries, activity, notice, post, stop, tryAgain: again && (() => post(again)) };
}

function noticeOf(error: unknown): Notice {
  if (!(error instanceof ResponsesError)) return { text: 'The server could not be reached.', isError: true };
  return { text: error.message, isError: error.kind !== 'aborted' };
}
