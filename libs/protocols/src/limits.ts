// Each is far above real use. docs/targets.md lists them.
const MIB = 1024 * 1024;

/** One stream event, or a whole JSON body. */
export const MAX_EVENT_CHARS = 16 * MIB;
export const MAX_RESPONSE_BYTES = 256 * MIB;
export const MAX_OUTPUT_EVENTS = 2_000_000;
/** How much of an error's body is read, and how much of its message a record keeps. */
export const MAX_ERROR_BODY_BYTES = 64 * 1024;
export const MAX_ERROR_CHARS = 400;

/** Unfinished events longer than this share one budget in each thread. */
export const LARGE_EVENT_CHARS = 64 * 1024;
export const MAX_HELD_CHARS = 256 * MIB;

export function inMib(size: number): string {
  return `${size / MIB} MiB`;
}
