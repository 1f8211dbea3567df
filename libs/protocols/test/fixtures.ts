// Scripted responses with the record that each must give, and responses captured from real servers.
import { readdirSync, readFileSync } from 'node:fs';
import { type RequestRecord, timingOf } from '@plimsoll/metrics';
import { type Api, apiNamedBy } from '@plimsoll/spec';

/** Times are milliseconds from the request's arrival. In `expect`, null means absent. */
export interface StreamCase {
  name: string;
  why: string;
  api: Api;
  status: number;
  headers: Record<string, string>;
  headers_at_ms: number;
  writes: { at_ms: number; bytes: Buffer }[];
  end: { at_ms: number; how: 'finish' | 'reset' | 'hang' };
  timeout_ms?: number;
  expect: Record<string, string | number | null>;
}

function read(path: string): Buffer {
  return readFileSync(new URL(`./fixtures/${path}`, import.meta.url));
}

function namesIn(folder: string): string[] {
  return readdirSync(new URL(`./fixtures/${folder}`, import.meta.url))
    .filter((file) => file.endsWith('.json'))
    .map((file) => file.slice(0, -'.json'.length));
}

export function loadCases(): StreamCase[] {
  return namesIn('cases').map((name) => {
    const script = JSON.parse(read(`cases/${name}.json`).toString());
    const writes = script.writes.map(({ at_ms, text, base64 }) => ({
      at_ms,
      bytes: text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text),
    }));
    return { ...script, name, writes };
  });
}

/** The captures of requests to one of the APIs. The others are of routes such as `/v1/models`. */
export function loadCaptures() {
  return namesIn('captures').flatMap((name) => {
    const request = JSON.parse(read(`captures/${name}.json`).toString());
    const api = apiNamedBy(`http://localhost${request.path}`);
    const streamed: boolean = request.body?.stream ?? api === 'ollama';
    return api ? { name, api, streamed, ...loadResponse(name) } : [];
  });
}

export function loadResponse(name: string) {
  const response = read(`captures/${name}.http`);
  const headEnd = response.indexOf('\r\n\r\n');
  const [statusLine, ...lines] = response.subarray(0, headEnd).toString().split('\r\n');
  const headers: Record<string, string> = Object.fromEntries(
    lines.map((line) => line.split(/: (.*)/)).map(([key, value]) => [key.toLowerCase(), value]),
  );
  return {
    status: Number(statusLine.split(' ')[1]),
    headers,
    body: response.subarray(headEnd + 4),
  };
}

/** A record under the names that a case's `expect` uses. */
export function observed(record: RequestRecord): StreamCase['expect'] {
  const timing = timingOf(record);
  const inMs = (us: number | null) => (us === null ? null : us / 1000);
  return {
    outcome: record.outcome,
    http_status: record.httpStatus,
    ttft_ms: inMs(timing.ttft),
    ttfa_ms: inMs(timing.ttfa),
    e2e_ms: inMs(timing.e2e),
    tpot_ms: inMs(timing.tpot),
    max_itl_ms: inMs(timing.max_itl),
    output_events: record.events.atUs.length,
    output_tokens: record.outputTokens,
    input_tokens: record.inputTokens,
    reasoning_tokens: record.reasoningTokens,
    cached_tokens: record.cachedTokens,
    token_source: record.tokenSource,
  };
}
