import { useChat } from '@ai-sdk/react';
import { lastAssistantMessageIsCompleteWithApprovalResponses as hasVerdicts } from 'ai';
import { createRoot } from 'react-dom/client';

// A page that knows nothing of this package.

function App({ saved }) {
  const chat = useChat({ id: 'chat', messages: saved, resume: true, sendAutomaticallyWhen: hasVerdicts });
  return (
    <main data-status={chat.status}>
      {chat.messages.map(({ id, role, parts }) => (
        <p key={id}>{`${role}: ${parts.flatMap((part) => part.text ?? part.state ?? []).join(' | ')}`}</p>
      ))}
      {chat.error && <div role="alert">{chat.error.message}</div>}
      <button type="button" onClick={() => chat.sendMessage({ text: 'Refund me' })}>
        Send
      </button>
      <button type="button" onClick={() => chat.regenerate()}>
        Try again
      </button>
      {chat.messages
        .flatMap(({ parts }) => parts.filter(({ state }) => state === 'approval-requested'))
        .map(({ approval: { id } }) => (
          <button type="button" key={id} onClick={() => chat.addToolApprovalResponse({ id, approved: true })}>
            Approve
          </button>
        ))}
    </main>
  );
}

const saved = await (await fetch('/api/messages')).json();
createRoot(document.getElementById('app')).render(<App saved={saved} />);
