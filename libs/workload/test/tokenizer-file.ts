/** A `tokenizer.json` of single letters and a few merges, which makes most words several tokens. */
export function tokenizerJson(merges = ['▁ t', '▁t h', '▁th e', 'e r', '▁ a', 'l l']) {
  const pieces = ['<unk>', '▁', ...'abcdefghijklmnopqrstuvwxyz.,'];
  pieces.push(...merges.map((merge) => merge.replace(' ', '')));
  return {
    version: '1.0',
    added_tokens: [],
    normalizer: {
      type: 'Sequence',
      normalizers: [
        { type: 'Prepend', prepend: '▁' },
        { type: 'Replace', pattern: { String: ' ' }, content: '▁' },
      ],
    },
    pre_tokenizer: null,
    post_processor: null,
    decoder: null,
    model: {
      type: 'BPE',
      unk_token: '<unk>',
      vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])),
      merges,
    },
  };
}
