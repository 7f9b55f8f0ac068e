#!/usr/bin/env node
// Writes a 1 MB llama-architecture GGUF that llama.cpp and Ollama load, for interop tests.
// Usage: node tiny-model.mjs OUT.gguf
//
// Nothing is trained. Embeddings are one-hot and the single transformer block is all zeros,
// so the output matrix is a plain "which token follows which" table, filled in below. Unlike
// random weights, this always terminates and says the same thing at ordinary temperatures:
//   - a plain turn, or one after a tool result:  Hello from a tiny model 👋
//   - tools offered, last message from the user: get_weather({"city": "Paris"})
//   - the same, on Ollama, told to "Say so first.": "Checking now." before the call
//   - thinking enabled:                          "Let me think." first
//   - under a grammar (JSON schema, other tools): a minimal valid value, strings being "Paris"
import { writeFileSync } from 'node:fs';

const out = process.argv[2];
if (!out) {
  console.error('usage: node tiny-model.mjs OUT.gguf');
  process.exit(2);
}

// ChatML with JSON tool calls. The model sees only the last token, so the prompt ends in a cue.
const TEMPLATE = String.raw`
{%- if tools %}
  {{- '<|im_start|>system\nTools:\n' }}
  {%- for tool in tools %}{{ tool | tojson }}{{ '\n' }}{% endfor %}
  {{- '<|im_end|>\n' }}
{%- endif %}
{%- for m in messages %}
  {{- '<|im_start|>' + m.role + '\n' }}
  {%- if m.reasoning_content %}{{ '<think>' + m.reasoning_content + '</think>' }}{% endif %}
  {%- if m.content %}{{ m.content }}{% endif %}
  {%- for call in m.tool_calls or [] %}
    {{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' }}
    {{- call.function.arguments | tojson }}
    {{- '}</tool_call>' }}
  {%- endfor %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\n' }}
  {%- if tools and messages[-1].role == 'user' %}{{ '<|use_tool|>' }}
  {%- elif enable_thinking %}{{ '<think>' }}{% endif %}
{%- endif %}`.trim();

// Vocabulary: SentencePiece with byte fallback, so any input can be tokenized.
const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE] = [1, 2, 3, 4, 6];
const vocab = [];
const add = (text, type) => vocab.push({ text, type }) - 1;
const unk = add('<unk>', UNKNOWN);
const bos = add('<s>', CONTROL);
const eos = add('<|im_end|>', CONTROL);
add('<|im_start|>', CONTROL);
const callCue = add('<|use_tool|>', CONTROL);
const bytes = Array.from({ length: 256 }, (_, b) => add(`<0x${b.toString(16).toUpperCase().padStart(2, '0')}>`, BYTE));
const [callOpen, callClose, thinkOpen, thinkClose] = ['<tool_call>', '</tool_call>', '<think>', '</think>'].map((tag) =>
  add(tag, USER_DEFINED),
);
const bytesOf = (text) => [...Buffer.from(text)].map((b) => bytes[b]);
const words = (...texts) => texts.map((text) => add(text.replaceAll(' ', '▁'), NORMAL));
const [space, paris] = words(' ', 'Paris');
const [quote, newline] = bytesOf('"\n');

// Each token's preferred successors, best first.
const successors = new Map();
const chain = (...ids) => {
  for (const [i, next] of ids.slice(1).entries()) successors.set(ids[i], [...(successors.get(ids[i]) ?? []), next]);
};

// The emoji is four byte tokens, so the server has to hold back incomplete UTF-8.
const greeting = [...words('Hello', ' from', ' a', ' tiny', ' model'), space, ...bytesOf('👋')];
chain(newline, ...greeting, eos);
chain(greeting.at(-1), callOpen); // when a required tool call forbids stopping
chain(thinkOpen, ...words('Let', ' me', ' think.'), thinkClose, greeting[0]);
chain(
  callCue,
  callOpen,
  ...words('{"name": "', 'get_weather', '", "arguments": ', '{"city":', ' "Par', 'is"', '}}'),
  callClose,
  eos,
);
chain(add('<|remark|>', CONTROL), ...words('Checking', ' now.'), callOpen);
chain(quote, paris, quote);

// When a grammar rules the successors out: close whatever is open rather than ramble.
const fallback = [eos, callClose, ...bytesOf('}]",:{[1')];

const WIDTH = 320; // at least the vocabulary size
const HEAD = 32;
const STEP = 30; // logit gap between ranks, wide enough that sampling never reorders them
const embedding = new Float32Array(vocab.length * WIDTH);
const output = new Float32Array(vocab.length * WIDTH);
for (let token = 0; token < vocab.length; token++) {
  embedding[token * WIDTH + token] = 1;
  const ranked = [...new Set([...(successors.get(token) ?? []), ...fallback])];
  for (let next = 0; next < vocab.length; next++) {
    const rank = ranked.indexOf(next);
    // No ties: ranked tokens first, then visible ASCII, then the rest (whitespace would loop).
    const visible = next >= bytes[0x21] && next <= bytes[0x7e];
    const score = rank >= 0 ? ranked.length - rank : visible ? next - bytes[0x7f] : -128 - next;
    // RMS norm scales a one-hot vector by sqrt(WIDTH).
    output[next * WIDTH + token] = (STEP * score) / Math.sqrt(WIDTH);
  }
}

const ones = new Float32Array(WIDTH).fill(1);
const zeros = new Float32Array(WIDTH * HEAD);
const tensors = [
  ['token_embd', [WIDTH, vocab.length], embedding],
  ['output', [WIDTH, vocab.length], output],
  ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => [name, [WIDTH], ones]),
  ...['attn_q', 'attn_k', 'attn_v', 'ffn_gate', 'ffn_up'].map((name) => [`blk.0.${name}`, [WIDTH, HEAD], zeros]),
  ...['attn_output', 'ffn_down'].map((name) => [`blk.0.${name}`, [HEAD, WIDTH], zeros]),
];

// GGUF version 3, little-endian.
const raw = (typed) => Buffer.from(typed.buffer);
const u32 = (n) => raw(Uint32Array.of(n));
const u64 = (n) => raw(BigUint64Array.of(BigInt(n)));
const str = (s) => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);
const U32 = { id: 4, encode: u32 };
const I32 = { id: 5, encode: (n) => raw(Int32Array.of(n)) };
const F32 = { id: 6, encode: (n) => raw(Float32Array.of(n)) };
const BOOL = { id: 7, encode: (b) => Buffer.of(b ? 1 : 0) };
const STRING = { id: 8, encode: str };
const arrayOf = (type) => ({
  id: 9,
  encode: (items) => Buffer.concat([u32(type.id), u64(items.length), ...items.map(type.encode)]),
});

const metadata = [
  ['general.architecture', STRING, 'llama'],
  ['general.name', STRING, 'tiny'],
  ['general.file_type', U32, 0],
  ['llama.vocab_size', U32, vocab.length],
  ['llama.context_length', U32, 131072],
  ['llama.embedding_length', U32, WIDTH],
  ['llama.feed_forward_length', U32, HEAD],
  ['llama.block_count', U32, 1],
  ['llama.attention.head_count', U32, 1],
  ['llama.attention.head_count_kv', U32, 1],
  ['llama.attention.key_length', U32, HEAD],
  ['llama.attention.value_length', U32, HEAD],
  ['llama.attention.layer_norm_rms_epsilon', F32, 1e-6],
  ['llama.rope.dimension_count', U32, HEAD],
  ['tokenizer.ggml.model', STRING, 'llama'],
  ['tokenizer.ggml.tokens', arrayOf(STRING), vocab.map((t) => t.text)],
  ['tokenizer.ggml.scores', arrayOf(F32), vocab.map(() => 0)],
  ['tokenizer.ggml.token_type', arrayOf(I32), vocab.map((t) => t.type)],
  ['tokenizer.ggml.unknown_token_id', U32, unk],
  ['tokenizer.ggml.bos_token_id', U32, bos],
  ['tokenizer.ggml.eos_token_id', U32, eos],
  ['tokenizer.ggml.add_bos_token', BOOL, false],
  ['tokenizer.ggml.add_space_prefix', BOOL, false],
  ['tokenizer.chat_template', STRING, TEMPLATE],
];

const align = (buffer) => Buffer.concat([buffer, Buffer.alloc(-buffer.length & 31)]);
const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)];
for (const [key, type, value] of metadata) header.push(str(key), u32(type.id), type.encode(value));
const data = [];
let offset = 0;
for (const [name, shape, values] of tensors) {
  header.push(str(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0 /* F32 */), u64(offset));
  data.push(align(raw(values)));
  offset += data.at(-1).length;
}
writeFileSync(out, Buffer.concat([align(Buffer.concat(header)), ...data]));
