const CONTROL = String.raw`(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]`;
/** Characters that are drawn as nothing. A run of tag characters or variation selectors can spell a whole message. */
const INVISIBLE = String.raw`[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]`;

/** The flags of England, Scotland and Wales, which are the only use of tag characters. */
const FLAG = String.raw`\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}`;
const PICTURE = String.raw`[\p{Extended_Pictographic}\p{Emoji_Modifier}]`;
/** A letter or mark of a script whose spelling needs joiners. */
const JOINING = `[${['Arab', 'Syrc', 'Deva', 'Beng', 'Guru', 'Gujr', 'Orya', 'Taml', 'Telu', 'Knda', 'Mlym', 'Sinh'].map((script) => String.raw`\p{scx=${script}}`).join('')}]`;

/** Joiners and selectors where they change how their neighbours are drawn. */
const IN_ITS_PLACE = [
  String.raw`(?<=${PICTURE})(?:\ufe0f?\u200d(?=${PICTURE})|[\ufe0e\ufe0f])`,
  String.raw`\ufe0f(?=\u20e3)`,
  String.raw`(?<=${JOINING})[\u200c\u200d]`,
];
/** The same at either end of a delta, where the neighbour is in another delta. */
const AT_AN_EDGE = [
  String.raw`^(?:\ufe0f?\u200d|[\u200c\ufe0e\ufe0f])`,
  String.raw`(?<=${PICTURE})\ufe0f?\u200d$`,
  String.raw`(?<=[\d#*])\ufe0f$`,
];

/** A function that turns every control and invisible character into a symbol, except where `kept` matches. */
function escaper(kept: string[]): (text: string) => string {
  const pattern = new RegExp(`(${[FLAG, ...kept].join('|')})|\r\n|${CONTROL}|${INVISIBLE}`, 'gu');
  return (text) => text.replace(pattern, (found, harmless?: string) => harmless ?? symbolFor(found));
}

function symbolFor(character: string): string {
  if (character === '\r\n') return '\n';
  const code = character.codePointAt(0) ?? 0;
  // Unicode has a picture for each C0 control, in the same order.
  if (code < 0x20) return String.fromCharCode(0x2400 + code);
  return `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

const escapeDelta = escaper([...AT_AN_EDGE, ...IN_ITS_PLACE]);

/** As `escapeControls`, for a text that is known to be whole. */
export const escapeWhole = escaper(IN_ITS_PLACE);

/**
 * Makes text from a model, a tool or a server safe to print. Every control character except tab and newline becomes a
 * visible symbol (ESC is `␛`), which disarms colour, cursor, link and clipboard sequences, even one that is split
 * between two deltas. So does every character that reorders text or is invisible, except the joiners and selectors
 * that emoji and scripts such as Persian are written with.
 */
export function escapeControls(text: string): string {
  return escapeDelta(text);
}
