/** The OpenAI encodings that `workload.tokenizer` may name. Any other value is a path. */
export const ENCODING_NAMES = [
  'o200k_base',
  'o200k_harmony',
  'cl100k_base',
  'p50k_base',
  'p50k_edit',
  'r50k_base',
  'gpt2',
] as const;

export function isEncodingName(name: string): boolean {
  return ENCODING_NAMES.some((encoding) => encoding === name);
}
