import { distance } from 'fastest-levenshtein';

const MAX_QUOTED_LENGTH = 80;

/** Control characters would be commands to a terminal, so text from outside loses them. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ');
}

/** A value as a message shows it: quoted, on one line and short. */
export function quote(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : (JSON.stringify(value) ?? 'nothing');
  const isLong = text.length > MAX_QUOTED_LENGTH;
  return printable(isLong ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text);
}

/** The choice that `word` is probably a slip for, if any is close. */
export function nearest(
  word: string,
  choices: readonly string[],
  maxEdits = Math.max(2, word.length / 3),
): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const typed = plain(word);
  const [best] = choices
    .map((choice) => ({ choice, edits: distance(typed, plain(choice)) }))
    .sort((a, b) => a.edits - b.edits);
  if (best && best.edits <= maxEdits) return best.choice;
  return choices.find((choice) => typed.length >= 4 && plain(choice).includes(typed));
}

export function suggest(word: string, choices: readonly string[]): string {
  const choice = nearest(word, choices);
  return choice ? `Did you mean ${choice}?` : `Use one of: ${choices.join(', ')}.`;
}

/** A sentence, fit to stand in brackets inside another. An ellipsis stays whole. */
export function withoutFullStop(sentence: string): string {
  return sentence.replace(/(?<!\.)\.$/, '');
}
