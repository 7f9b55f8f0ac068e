// llama.cpp and Ollama turn a pattern into a grammar for the raw text between a JSON string's quotes. They know little
// of the syntax: `\d` fails the request, `(?:` ends Ollama's process, and `.` or `[^a]` lets the model write a bare
// quote. So a pattern is sent only if it can be written with ASCII literals, plain classes, groups and counts.
import { tryRegExp } from '../document/patterns.ts';

const MAX_LENGTH = 400;
/** A count is compiled by writing the rule out that many times, and llama.cpp refuses a grammar that grows too much. */
const MAX_EXPANDED_SIZE = 1000;

const TOKENS = /\[(?:\\.|[^\\\]])*\]|\\.|\(\?:|\{\d+(?:,\d*)?\}|./gs;
const COUNT = /^(?:[*+?]|\{\d.*)$/;
const SPECIAL = /[$()*+.?[\]^{|}]/;
const SHORTHANDS = ['\\d', '\\w'];
const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
/** Printable ASCII, less the two characters that JSON has to escape. */
const WRITABLE = /^[ !#-[\]-~]+$/;

interface Piece {
  text: string;
  /** How many characters and classes it holds once its counts are written out. */
  size: number;
  mayBeEmpty: boolean;
}

/** The same pattern in a form that OpenAI, llama.cpp and Ollama all compile, if it has one. */
export function portablePattern(pattern: string): string | undefined {
  if (pattern.length > MAX_LENGTH) return undefined;
  const tokens: string[] = pattern.match(TOKENS) ?? [];
  if (tokens.shift() !== '^' || tokens.pop() !== '$') return undefined;
  // A `|` outside every group would part the two anchors, and is left over here.
  const body = readSequence(tokens);
  return body && tokens.length === 0 && body.size <= MAX_EXPANDED_SIZE ? `^${body.text}$` : undefined;
}

/** Each of these functions takes what it reads off the front of `tokens`, and gives nothing if it is not portable. */
function readSequence(tokens: string[]): Piece | undefined {
  const sequence = { text: '', size: 0, mayBeEmpty: true };
  while (tokens.length > 0 && tokens[0] !== '|' && tokens[0] !== ')') {
    const piece = readCounted(tokens);
    if (!piece) return undefined;
    sequence.text += piece.text;
    sequence.size += piece.size;
    sequence.mayBeEmpty &&= piece.mayBeEmpty;
  }
  return sequence.text === '' ? undefined : sequence;
}

function readCounted(tokens: string[]): Piece | undefined {
  const atom = readAtom(tokens);
  const [count = ''] = tokens;
  if (!atom || !COUNT.test(count)) return atom;
  tokens.shift();
  const bounds = count.match(/\d+/g)?.map(Number) ?? [count === '+' ? 1 : 0, 1];
  const [min = 0, max = count.endsWith(',}') ? min + 1 : min] = bounds;
  // Repeating what may be empty makes a grammar that never advances.
  if (max === 0 || min > max || (atom.mayBeEmpty && count !== '?')) return undefined;
  // Without a group, both servers repeat the literals before an escape too: they read `a\.?` as `(a\.)?`.
  const repeated = atom.text.startsWith('\\') ? `(${atom.text})` : atom.text;
  return { text: repeated + count, size: atom.size * max, mayBeEmpty: min === 0 };
}

function readAtom(tokens: string[]): Piece | undefined {
  const token = tokens.shift() ?? '';
  if (token === '(' || token === '(?:') return readGroup(tokens);
  const isClass = SHORTHANDS.includes(token) || (token.startsWith('[') && token.length > 1);
  const text = isClass ? portableClass(token) : portableLiteral(token);
  return text === undefined ? undefined : { text, size: 1, mayBeEmpty: false };
}

function readGroup(tokens: string[]): Piece | undefined {
  const options: Piece[] = [];
  for (let next: string | undefined = '|'; next !== ')'; next = tokens.shift()) {
    const option = next === '|' && readSequence(tokens);
    if (!option) return undefined;
    options.push(option);
  }
  return {
    text: `(${options.map(({ text }) => text).join('|')})`,
    size: options.reduce((sum, { size }) => sum + size, 0),
    mayBeEmpty: options.some(({ mayBeEmpty }) => mayBeEmpty),
  };
}

function portableLiteral(token: string): string | undefined {
  const character = token.at(-1) ?? '';
  if (!WRITABLE.test(character)) return undefined;
  if (!token.startsWith('\\')) return SPECIAL.test(character) ? undefined : character;
  // An escaped letter or digit is a class, a boundary or a back-reference.
  if (/[a-z\d]/i.test(character)) return undefined;
  return SPECIAL.test(character) ? token : character;
}

function portableClass(token: string): string | undefined {
  if (/^\[\^|[^ -~]|\\(?![dw])[a-zA-Z\d]/.test(token)) return undefined;
  const regex = tryRegExp(token);
  const members = ASCII.filter((character) => regex?.test(character)).join('');
  // Engines disagree on how to write a bracket inside a class.
  if (!WRITABLE.test(members) || /[[\]]/.test(members) || members === '^') return undefined;
  if (/^\[(?:[a-zA-Z\d]-[a-zA-Z\d]|[^-&~\\])+-?\]$/.test(token)) return token;
  const ranges = members
    .replace(/[-^]/g, '')
    .replace(/0123456789|ABCDEFGHIJKLMNOPQRSTUVWXYZ|abcdefghijklmnopqrstuvwxyz/g, (run) => `${run[0]}-${run.at(-1)}`);
  // A caret means itself anywhere but first, and a hyphen when it is last.
  if (ranges === '' && members !== '-') return undefined;
  return `[${ranges}${members.includes('^') ? '^' : ''}${members.includes('-') ? '-' : ''}]`;
}
