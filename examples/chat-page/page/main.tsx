import { createRoot } from 'react-dom/client';
import { Composer } from './composer.tsx';
import { Card, Message } from './entry.tsx';
import { useTurns } from './use-turns.ts';

const SUGGESTIONS = ['Where is order B-42?', 'Please refund order A-17.', 'Tell me a long story.'];

function Chat({ id }: { id: string }) {
  const { entries, activity, notice, post, stop, tryAgain } = useTurns(`/chats/${encodeURIComponent(id)}`);
  const isIdle = activity === 'idle';
  const isWaiting = entries.some((entry) => entry.type === 'tool' && entry.state === 'awaiting_approval');
  return (
    <>
      <header>
        <h1>Lamp shop support</h1>
        <a href="/">New chat</a>
      </header>
      <main>
        <div role="log" aria-busy={!isIdle}>
          {entries.map((entry) => {
            if (entry.type === 'tool') return <Card key={entry.key} entry={entry} disabled={!isIdle} post={post} />;
            return entry.type === 'message' && <Message key={entry.key} entry={entry} />;
          })}
          {notice && <p role={notice.isError ? 'alert' : 'status'}>{notice.text}</p>}
          {isIdle && tryAgain && (notice || !isWaiting) && (
            <button type="button" className="quiet" onClick={tryAgain}>
              Try again
            </button>
          )}
          {isIdle &&
            !tryAgain &&
            SUGGESTIONS.map((text) => (
              <button key={text} type="button" onClick={() => post({ type: 'send', text })}>
                {text}
              </button>
            ))}
        </div>
      </main>
      <Composer activity={activity} post={post} stop={stop} />
    </>
  );
}

// index.html has this element, and the server redirects an address that names no chat.
const root = createRoot(document.querySelector('#app') as HTMLElement);
root.render(<Chat id={new URLSearchParams(location.search).get('chat') ?? ''} />);
