// Writes a tiny llama-architecture GGUF model with seeded random weights. Real inference
// servers load it and stream nonsense from it, one English word per token.
//
//   node make-gguf.mjs [--out tiny.gguf] [--dim 384] [--layers 4] [--seed 1]
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const HEAD_SIZE = 64;
const CONTEXT = 32768;
const ALIGNMENT = 32;

const { values: flags } = parseArgs({
  options: {
    out: { type: 'string', default: 'tiny.gguf' },
    dim: { type: 'string', default: '384' },
    layers: { type: 'string', default: '4' },
    seed: { type: 'string', default: '1' },
  },
});
const [dim, layers, seed] = [flags.dim, flags.layers, flags.seed].map(Number);
if (![dim / HEAD_SIZE, layers, seed].every((n) => Number.isInteger(n) && n > 0)) {
  console.error(
    `--dim, --layers and --seed take positive integers, --dim a multiple of ${HEAD_SIZE}`,
  );
  process.exit(2);
}

// Vocabulary. The tokenizer builds a word by joining pieces, so each prefix is a piece too.
const WORDS = `the of and to in is it that for on with as at by from this be are was not or we you
  they can will one two time day ship load line water cargo deck hull port sail wave wind tide rope
  crew mark deep light heavy fast slow north south east west over under near far hello world`
  .split(/\s+/)
  .map((word) => `▁${word}`);
const range = (length) => Array.from({ length }, (_, i) => i);
const prefixes = (word) => range(word.length).map((i) => word.slice(0, i + 1));
const ascii = range(94).map((i) => String.fromCharCode(33 + i));
const byteToken = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`;
const [NORMAL, UNKNOWN, CONTROL, BYTE] = [1, 2, 3, 6];
const vocab = [
  { text: '<unk>', type: UNKNOWN },
  ...['<s>', '<|im_end|>', '<|im_start|>'].map((text) => ({ text, type: CONTROL })),
  ...range(256).map((byte) => ({ text: byteToken(byte), type: BYTE })),
  ...[...new Set([...ascii, ...WORDS.flatMap(prefixes)])].map((text) => ({ text, type: NORMAL })),
];
const CHAT_TEMPLATE =
  "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\\n' + m['content'] + '<|im_end|>\\n' }}" +
  "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

// Weights. Channel 0 is the same positive number in every embedding and no layer writes to it,
// so the output matrix can use it as a bias against every token that is not a whole word.
let state = seed;
function noise(scale) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return (state / 2 ** 31 - 1) * scale;
}
const tensors = [];
function tensor(name, [columns, rows], cell) {
  const data = new Float32Array(columns * (rows ?? 1));
  for (let i = 0; i < data.length; i++) data[i] = cell(Math.floor(i / columns), i % columns);
  const shape = rows ? [columns, rows] : [columns];
  tensors.push({ name: `${name}.weight`, shape, bytes: Buffer.from(data.buffer) });
}
const hidden = 4 * dim;
const one = () => 1;
const small = () => noise(1 / Math.sqrt(dim));
const sparingChannel0 = (row) => (row === 0 ? 0 : small());
const bias = (token) => (WORDS.includes(vocab[token].text) ? 0 : -50);

tensor('token_embd', [dim, vocab.length], (_, column) => (column === 0 ? 2 : noise(1)));
for (const layer of range(layers)) {
  const block = `blk.${layer}`;
  for (const name of ['attn_norm', 'ffn_norm']) tensor(`${block}.${name}`, [dim], one);
  for (const name of ['attn_q', 'attn_k', 'attn_v']) tensor(`${block}.${name}`, [dim, dim], small);
  for (const name of ['ffn_gate', 'ffn_up']) tensor(`${block}.${name}`, [dim, hidden], small);
  tensor(`${block}.attn_output`, [dim, dim], sparingChannel0);
  tensor(`${block}.ffn_down`, [hidden, dim], sparingChannel0);
}
tensor('output_norm', [dim], one);
tensor('output', [dim, vocab.length], (token, column) => (column === 0 ? bias(token) : small()));

// GGUF version 3, little-endian: header, metadata, tensor index, then aligned tensor data.
const u32 = (n) => Buffer.from(Uint32Array.of(n).buffer);
const u64 = (n) => Buffer.from(BigUint64Array.of(BigInt(n)).buffer);
const f32 = (n) => Buffer.from(Float32Array.of(n).buffer);
const str = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
const UINT = { id: 4, encode: u32 };
const INT = { id: 5, encode: u32 };
const FLOAT = { id: 6, encode: f32 };
const STRING = { id: 8, encode: str };
const arrayOf = ({ id, encode }) => ({
  id: 9,
  encode: (items) => Buffer.concat([u32(id), u64(items.length), ...items.map(encode)]),
});

const metadata = [
  ['general.architecture', STRING, 'llama'],
  ['general.name', STRING, 'tiny'],
  ['general.file_type', UINT, 0], // all tensors are 32-bit floats
  ['llama.context_length', UINT, CONTEXT],
  ['llama.embedding_length', UINT, dim],
  ['llama.feed_forward_length', UINT, hidden],
  ['llama.block_count', UINT, layers],
  ['llama.attention.head_count', UINT, dim / HEAD_SIZE],
  ['llama.attention.head_count_kv', UINT, dim / HEAD_SIZE],
  ['llama.attention.layer_norm_rms_epsilon', FLOAT, 1e-5],
  ['llama.rope.dimension_count', UINT, HEAD_SIZE],
  ['tokenizer.ggml.model', STRING, 'llama'],
  ['tokenizer.ggml.tokens', arrayOf(STRING), vocab.map((token) => token.text)],
  ['tokenizer.ggml.scores', arrayOf(FLOAT), vocab.map(() => 0)],
  ['tokenizer.ggml.token_type', arrayOf(INT), vocab.map((token) => token.type)],
  ['tokenizer.ggml.unknown_token_id', UINT, 0],
  ['tokenizer.ggml.bos_token_id', UINT, 1],
  ['tokenizer.ggml.eos_token_id', UINT, 2],
  ['tokenizer.chat_template', STRING, CHAT_TEMPLATE],
];

const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)];
for (const [key, type, value] of metadata) header.push(str(key), u32(type.id), type.encode(value));
const blobs = [];
let offset = 0;
for (const { name, shape, bytes } of tensors) {
  header.push(str(name), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
  blobs.push(padded(bytes));
  offset += blobs.at(-1).length;
}
writeFileSync(flags.out, Buffer.concat([padded(Buffer.concat(header)), ...blobs]));
console.error(`${flags.out}: ${vocab.length} tokens, ${(offset / 1e6).toFixed(1)} MB of weights`);
