// Flags and settings that the commands of the fleet share.
import type { Connection } from '@plimsoll/api';
import { explain, InputError, whole } from '@plimsoll/spec';
import type { z } from 'zod';

export const portNumber = whole(0, 65_535);

export function checkFlag<T>(flag: string, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw new InputError(explain(result.error.issues.map((issue) => ({ ...issue, path: [flag] }))));
}

export function connectionTo(server: string): Connection {
  if (!/^https?:\/\/[^\s@?#]+$/i.test(server) || !URL.canParse(server)) {
    throw new InputError("--server: give the control plane's URL, such as http://127.0.0.1:4680.");
  }
  const token = process.env.PLIMSOLL_TOKEN?.trim() ?? '';
  if (!/^[!-~]+$/.test(token)) {
    throw new InputError(
      'PLIMSOLL_TOKEN must hold a token for --server. plimsoll serve shows them at its first start.',
    );
  }
  return { server, token };
}
