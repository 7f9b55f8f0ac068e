/**
 * Makes text from a model, a tool or a server safe to print. Every control character except tab and newline becomes a
 * visible symbol (ESC is `␛`), which disarms colour, cursor, link and clipboard sequences; so does every character
 * that reorders text. It works on single characters, so a sequence split between two deltas is disarmed too.
 */
export function escapeControls(text: string): string {
  return text.replace(/\r\n|(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (control) => {
    if (control === '\r\n') return '\n';
    const code = control.charCodeAt(0);
    // Unicode has a picture for each C0 control, in the same order.
    if (code < 0x20) return String.fromCharCode(0x2400 + code);
    return `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}
