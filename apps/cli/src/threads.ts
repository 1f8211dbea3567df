import { explain, InputError, whole } from '@plimsoll/spec';

const MAX_THREADS = 256;

export function parseThreads(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const result = whole(1, MAX_THREADS).safeParse(text, { reportInput: true });
  if (result.success) return result.data;
  const issues = result.error.issues.map((issue) => ({ ...issue, path: ['--threads'] }));
  throw new InputError(explain(issues));
}
