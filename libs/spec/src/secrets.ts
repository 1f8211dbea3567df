// A secret should be named in a spec, but people also type one into a header or a URL.
import type { Spec } from './schema.js';
import type { Target } from './target.js';

export const REDACTED = '[redacted]';

const SECRET_NAME = /auth|key|token(?!s)|secret|passw|cookie|credential|signature|^sig$|^code$/i;

export interface WrittenSecret {
  key: string;
  value: string;
}

type Replace = (secret: WrittenSecret) => string;

function mapUrl(url: string, key: string, replace: Replace): string {
  return url.replace(
    /([?&])([^=&#]+)=([^&#]+)/g,
    (pair, mark: string, name: string, value: string) =>
      SECRET_NAME.test(name) ? `${mark}${name}=${replace({ key, value })}` : pair,
  );
}

function mapEntries<T>(
  map: Record<string, T>,
  section: string,
  replace: Replace,
): Record<string, T | string> {
  const entries = Object.entries(map).map(([name, value]): [string, T | string] => {
    const isSecret = typeof value === 'string' && SECRET_NAME.test(name);
    return [name, isSecret ? replace({ key: `${section}.${name}`, value }) : value];
  });
  return Object.fromEntries(entries);
}

function mapSecrets(target: Target, replace: Replace): Target {
  return {
    ...target,
    url: mapUrl(target.url, 'target.url', replace),
    metrics_urls: target.metrics_urls.map((url) => mapUrl(url, 'target.metrics_urls', replace)),
    headers: mapEntries(target.headers, 'target.headers', replace),
    extra_body: mapEntries(target.extra_body, 'target.extra_body', replace),
  };
}

/** The values in a target that look like credentials, going by their names. */
export function writtenSecrets(target: Target): WrittenSecret[] {
  const secrets: WrittenSecret[] = [];
  mapSecrets(target, (secret) => {
    secrets.push(secret);
    return secret.value;
  });
  return secrets;
}

export function redactUrl(url: string): string {
  return mapUrl(url, '', () => REDACTED);
}

/** The spec as it may be stored or shown. */
export function redactSpec<T extends Spec>(spec: T): T {
  return { ...spec, target: mapSecrets(spec.target, () => REDACTED) };
}
