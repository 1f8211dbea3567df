import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { emptyEvents, makeRecord } from '@plimsoll/metrics';
import { ENCODING_NAMES, InputError } from '@plimsoll/spec';
import { describe, expect, onTestFinished, test } from 'vitest';
import { tokenizerJson } from '../test/tokenizer-file.js';
import { countEventTokens, createPromptMaker, loadTokenizer } from './index.js';

function folderWith(content?: string) {
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (content !== undefined) writeFileSync(join(folder, 'tokenizer.json'), content);
  return folder;
}

const fromJson = (definition) => loadTokenizer(folderWith(JSON.stringify(definition)));

test.each(ENCODING_NAMES)('%s loads, and takes a special token as text', async (name) => {
  const tokenizer = await loadTokenizer(name);
  expect(tokenizer.count('hello world')).toBe(2);
  expect(tokenizer.count('<|endoftext|>')).toBeGreaterThan(1);
});

test('a file loads by its own path or its folder, with or without a BOM', async () => {
  const folder = folderWith(`\ufeff${JSON.stringify(tokenizerJson())}`);
  for (const name of [folder, join(folder, 'tokenizer.json')]) {
    expect((await loadTokenizer(name)).count('the tall')).toBe(4);
  }
});

test.each([
  [undefined, 'there is no file'],
  ['', 'cannot be read as a tokenizer'],
  ['{"model_max_length": 4096}', 'it has no model'],
  ['{"model": {}}', 'cannot be read as a tokenizer'],
  ['version https://git-lfs.github.com/spec/v1', 'Git LFS pointer'],
])('a file of %j is refused', async (content, message) => {
  const error = await loadTokenizer(folderWith(content)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

test("a model's name is not taken for a tokenizer", async () => {
  await expect(loadTokenizer('org/model')).rejects.toThrow(/nothing is downloaded.*cl100k_base/);
});

test.each([
  ['an encoding', () => loadTokenizer('cl100k_base')],
  ['a vocabulary of letters', () => fromJson(tokenizerJson())],
  ['merges across spaces', () => fromJson(tokenizerJson(['r ▁', 'r▁ w', 'e ▁', 'e▁ t']))],
])('prompts have exactly the asked length with %s', async (_, load) => {
  const tokenizer = await load();
  const promptOf = createPromptMaker('salt', 0, tokenizer);
  const sizes = [...Array(150).keys()].map((i) => 8 + i * 7);
  expect(sizes.map((size, seq) => tokenizer.count(promptOf(seq, size)))).toEqual(sizes);
});

describe('counting events', () => {
  async function counted(texts: string[], fields = {}) {
    const events = emptyEvents(texts.length);
    const record = makeRecord({ events, eventTokensInferred: true, ...fields });
    countEventTokens(record, texts, await loadTokenizer('cl100k_base'));
    return [[...events.tokens], record.tokenSource, record.eventTokensInferred];
  }
  const texts = ['one', ' two three four', ' five'];

  test('with no usage, the tokenizer gives the total', async () => {
    expect(await counted(texts)).toEqual([[1, 3, 1], 'tokenizer', false]);
  });

  test('a word cut between events counts once', async () => {
    expect(await counted(['hel', 'lo'])).toEqual([[1, 0], 'tokenizer', true]);
  });

  test("the server's total stands, and is shared out by the text", async () => {
    const usage = (outputTokens) => counted(texts, { tokenSource: 'usage', outputTokens });
    expect(await usage(5)).toEqual([[1, 3, 1], 'usage', false]);
    expect(await usage(10)).toEqual([[2, 6, 2], 'usage', true]);
  });
});
