import { renderText, type Report } from '@plimsoll/report';

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function printReport(report: Report, { json }: { json?: boolean }): void {
  if (json) printJson(report);
  else process.stdout.write(renderText(report));
}
