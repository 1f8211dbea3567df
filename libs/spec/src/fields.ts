// The kinds of value in a spec. Each also takes the text that a flag would give.
import { z } from 'zod';
import { InputError } from './errors.js';
import { quote } from './text.js';
import { decimal, durationUs } from './units.js';

/** Lets a reader that throws `InputError` serve as a step of a schema. */
export function reading<In, Out>(read: (value: In) => Out) {
  return (value: In, context: z.RefinementCtx): Out => {
    try {
      return read(value);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.addIssue({ code: 'custom', message: error.message, continue: false });
      return z.NEVER;
    }
  };
}

export const text = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string().trim().min(1).max(8192),
);

/** Text that `check` accepts. It stays text, so that a stored spec reads as it was written. */
export function checkedText(check: (value: string) => unknown): z.ZodType<string> {
  return text.transform(
    reading((value: string) => {
      check(value);
      return value;
    }),
  );
}

export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  const read = (value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    return /^-\d/.test(value) ? -decimal(value.slice(1)) : decimal(value);
  };
  return z.preprocess(reading(read), schema);
}

export function whole(min: number, max: number): z.ZodType<number> {
  return numeric(z.number().int().min(min).max(max));
}

export const duration = checkedText((value) => {
  if (durationUs(value) === 0) throw new InputError(`${quote(value)} must be longer than zero.`);
});

export const onOff = z.union([z.boolean(), z.stringbool()]);

export function oneOf<const T extends readonly [string, ...string[]]>(
  choices: T,
): z.ZodType<T[number]> {
  const lowered = (value: unknown): unknown =>
    typeof value === 'string' ? value.trim().toLowerCase() : value;
  return z.preprocess(lowered, z.enum(choices));
}

/** A list, of which a lone item needs no brackets. With `separator`, text is split into items. */
export function listOf<T>(item: z.ZodType<T>, separator?: string): z.ZodType<T[]> {
  const toList = (value: unknown): unknown => {
    if (typeof value === 'string' && separator) return value.split(separator);
    return Array.isArray(value) ? value : [value];
  };
  return z.preprocess(toList, z.array(item).max(100));
}

/** Reads `a=1,b=2`, as flags write a map. Anything but text passes through. */
export function pairs(value: unknown, valueIfBare?: string): unknown {
  if (typeof value !== 'string') return value;
  const entries = value.split(',').map((pair): [string, string] => {
    const [key = '', item = valueIfBare, ...rest] = pair.split('=');
    if (item === undefined || rest.length > 0) {
      throw new InputError(`${quote(pair)} in ${quote(value)} is not of the form name=value.`);
    }
    return [key.trim(), item];
  });
  const map = Object.fromEntries(entries);
  if (Object.keys(map).length < entries.length) {
    throw new InputError(`${quote(value)} repeats a name. Give each once.`);
  }
  return map;
}
