// A server may send any field as null or as another type, which reads as if it were absent.
import { isSection, MAX_TOKENS } from '@plimsoll/spec';

export type Json = Readonly<Record<string, unknown>>;

const NO_FIELDS: Json = {};
const NO_ITEMS: readonly unknown[] = [];

export function fieldsOf(value: unknown): Json {
  return isSection(value) ? value : NO_FIELDS;
}

export function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** A number of tokens. One that no request could have is not believed. */
export function countOf(value: unknown): number | null {
  const isCount = typeof value === 'number' && Number.isInteger(value);
  return isCount && value >= 0 && value <= MAX_TOKENS ? value : null;
}

/** Null if the text is not a JSON object. */
export function parseObject(text: string): Json | null {
  try {
    const value: unknown = JSON.parse(text);
    return isSection(value) ? value : null;
  } catch {
    return null;
  }
}
