import { type ChangeEvent, useState } from 'react';
import type { Action } from '../action.ts';

const MAX_IMAGE_BYTES = 5 * 2 ** 20;
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/webp', 'image/gif'];

interface ComposerProps {
  activity: 'loading' | 'answering' | 'idle';
  post(action: Action): void;
  stop(): void;
}

export function Composer({ activity, post, stop }: ComposerProps) {
  const [text, setText] = useState('');
  const [image, setImage] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const canSend = activity === 'idle' && text.trim() !== '';

  function attach({ target }: ChangeEvent<HTMLInputElement>) {
    const file = target.files?.[0];
    // Otherwise choosing the same file again would be no change.
    target.value = '';
    if (!file) return;
    const isFit = file.size <= MAX_IMAGE_BYTES && IMAGE_TYPES.includes(file.type);
    setProblem(isFit ? undefined : 'Choose a PNG, JPEG, WebP or GIF of up to 5 MB.');
    const reader = new FileReader();
    reader.onload = () => setImage(String(reader.result));
    if (isFit) reader.readAsDataURL(file);
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!canSend) return;
        post({ type: 'send', text, image });
        setText('');
        setImage(undefined);
      }}
    >
      {problem && <p role="alert">{problem}</p>}
      {image ? (
        <button type="button" className="preview" title="Remove the photo" onClick={() => setImage(undefined)}>
          <img src={image} alt="Remove the attachment" />
        </button>
      ) : (
        <label>
          Photo
          <input type="file" accept={IMAGE_TYPES.join()} onChange={attach} />
        </label>
      )}
      <input
        aria-label="Message"
        placeholder="Write a message"
        autoComplete="off"
        maxLength={10_000}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      {activity === 'answering' ? (
        <button key="stop" type="button" onClick={stop}>
          Stop
        </button>
      ) : (
        <button key="send" type="submit" className="primary" disabled={!canSend}>
          Send
        </button>
      )}
    </form>
  );
}
