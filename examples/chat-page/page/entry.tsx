import type { MessageEntry, ToolEntry, ToolState } from 'responses-client/page';
import type { Action } from '../action.ts';

// React writes a string as a text node, so markup from the model or a tool is shown and never run.

const STATES: Record<ToolState, string> = {
  running: 'Working…',
  awaiting_approval: 'Needs your approval',
  done: 'Done',
  error: 'Failed',
  refused: 'Declined',
  cancelled: 'Cancelled',
};

export function Message({ entry: { role, text, attachments = [] } }: { entry: MessageEntry }) {
  const images = attachments.filter(({ kind, url }) => kind === 'image' && url?.startsWith('data:'));
  return (
    <div className={`message ${role}`}>
      {images.map(({ url }) => (
        <img key={url} src={url} alt="Attachment" />
      ))}
      {text && <p>{text}</p>}
    </div>
  );
}

interface CardProps {
  entry: ToolEntry;
  disabled: boolean;
  post(action: Action): void;
}

export function Card({ entry: { key, state, card, output }, disabled, post }: CardProps) {
  const title = card.result?.title ?? card.call.title;
  return (
    <section className={`card ${state}`} aria-label={title}>
      <h2>{title}</h2>
      <span className="state">{STATES[state]}</span>
      {state === 'done' && <p>{output}</p>}
      {state === 'awaiting_approval' && (
        <p className="choices">
          <button type="button" className="primary" disabled={disabled} onClick={() => post({ type: 'approve', key })}>
            Approve
          </button>
          <button type="button" disabled={disabled} onClick={() => post({ type: 'reject', key })}>
            Decline
          </button>
        </p>
      )}
    </section>
  );
}
