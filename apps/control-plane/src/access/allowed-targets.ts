// Which hosts a submitted run may load: PLIMSOLL_ALLOWED_TARGETS.
import { lookup } from 'node:dns/promises';
import { InputError, quote } from '@plimsoll/spec';
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

interface HostRule {
  /** As a URL spells it, or `*`, or `*.` and a domain. */
  host: string;
  port: number | null;
}

export interface AllowedTargets {
  hosts: HostRule[];
  ranges: [Address, number][];
}

export type Resolve = (name: string) => Promise<string[]>;

const HOST_RULE = /^(\*|(?:\*\.)?[^\s*:/@?#[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '');
}

function parseHostRule(entry: string): HostRule {
  const [, host, port] = HOST_RULE.exec(ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry) ?? [];
  if (!host || !URL.canParse(`http://${host}:${port ?? ''}`)) {
    const message = `${quote(entry)} is not a host. Write it like llm.internal, llm.internal:8000, *.example.com or 10.0.0.0/8.`;
    throw new InputError([{ key: 'PLIMSOLL_ALLOWED_TARGETS', message }]);
  }
  return { host: hostOf(new URL(`http://${host}`)), port: port ? Number(port) : null };
}

export function parseAllowedTargets(list: string): AllowedTargets {
  const allowed: AllowedTargets = { hosts: [], ranges: [] };
  for (const entry of list.split(',').map((text) => text.trim())) {
    if (ipaddr.isValidCIDR(entry)) allowed.ranges.push(ipaddr.parseCIDR(entry));
    else if (entry) allowed.hosts.push(parseHostRule(entry));
  }
  return allowed;
}

/** A name that only the workers can resolve has no addresses here. */
async function resolveByDns(name: string): Promise<string[]> {
  const found = await lookup(name, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

/** Clouds serve a machine's credentials on these addresses. */
function isLinkLocal(address: Address): boolean {
  return address.range() === 'linkLocal';
}

function isInRange(address: Address, [base, bits]: [Address, number]): boolean {
  if (address.kind() !== base.kind() || !address.match(base, bits)) return false;
  return !isLinkLocal(address) || isLinkLocal(base);
}

export async function isAllowedTarget(
  { hosts, ranges }: AllowedTargets,
  url: URL,
  resolve: Resolve = resolveByDns,
): Promise<boolean> {
  const host = hostOf(url);
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  const patterns = hosts.filter((rule) => (rule.port ?? port) === port).map((rule) => rule.host);
  if (patterns.includes(host)) return true;
  const fitsWildcard = patterns.some(
    (each) => each.startsWith('*') && host.endsWith(each.slice(1)),
  );
  if (!fitsWildcard && ranges.length === 0) return false;

  const bare = host.replace(/^\[|\]$/g, '');
  const found = ipaddr.isValid(bare) ? [bare] : await resolve(host);
  if (found.length === 0) return fitsWildcard;
  return found
    .map((address) => ipaddr.process(address))
    .every(
      (address) =>
        (fitsWildcard && !isLinkLocal(address)) ||
        ranges.some((range) => isInRange(address, range)),
    );
}
