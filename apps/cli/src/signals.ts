import { EXIT } from '@plimsoll/spec';

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;

/** Aborts on Ctrl-C or SIGTERM, so that work can be saved. A second one ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAtMs: number | undefined;

  function interrupt(): void {
    firstAtMs ??= performance.now();
    if (performance.now() - firstAtMs > ECHO_MS) process.exit(EXIT.interrupted);
    controller.abort();
  }

  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}
