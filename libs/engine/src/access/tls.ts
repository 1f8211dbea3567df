import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { InputError, messageOf, printable } from '@plimsoll/spec';

/** A system's whole bundle of authorities is about 200 KB. */
const MAX_PEM_BYTES = 4 * 1024 * 1024;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g;

export interface Tls {
  ca?: string;
  cert?: string;
  key?: string;
}

function refuse(field: keyof Tls, path: string, fault: string): never {
  throw new InputError([{ key: `target.tls.${field}`, message: `${printable(path)} ${fault}` }]);
}

function readPem(field: keyof Tls, path: string): string {
  try {
    const file = statSync(path);
    if (!file.isFile()) throw new Error('it is not a file');
    if (file.size > MAX_PEM_BYTES) throw new Error('it is past the limit of 4 MiB');
    // OpenSSL wants each line bare, and a pasted file is often indented.
    const lines = new TextDecoder().decode(readFileSync(path)).split(/[\r\n]+/);
    return lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join('\n');
  } catch (error) {
    const cause = printable(messageOf(error).replace(/, \w+ '.*/s, ''));
    return refuse(field, path, `cannot be read (${cause}). Give the path of a PEM file.`);
  }
}

/** Node passes over what it cannot read in a CA file, so every certificate is checked here. */
function readCertificates(field: 'ca' | 'cert', path: string): X509Certificate[] {
  const blocks = readPem(field, path).match(CERTIFICATE);
  if (!blocks) {
    refuse(field, path, 'holds no certificate. Give a PEM file with a BEGIN CERTIFICATE line.');
  }
  return blocks.map((block, i) => {
    try {
      return new X509Certificate(block);
    } catch {
      return refuse(field, path, `is damaged in certificate ${i + 1}. Copy the file again.`);
    }
  });
}

function readKey(path: string): KeyObject {
  const pem = readPem('key', path);
  if (/BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED/.test(pem)) {
    refuse('key', path, 'needs a passphrase. Make a copy without one, with openssl pkey.');
  }
  try {
    return createPrivateKey(pem);
  } catch {
    return refuse('key', path, 'holds no private key. Give a PEM file with a PRIVATE KEY block.');
  }
}

/** From the paths of PEM files to their checked text. */
export function readTls({ ca, cert, key }: Tls): Tls {
  const tls: Tls = ca ? { ca: readCertificates('ca', ca).join('') } : {};
  if (!cert && !key) return tls;
  if (!cert || !key) throw new InputError('A client certificate needs both cert and key.');
  const chain = readCertificates('cert', cert);
  const privateKey = readKey(key);
  if (!chain[0]?.checkPrivateKey(privateKey)) {
    refuse('key', key, `is not the key of ${printable(cert)}. Give the pair that belong together.`);
  }
  const keyPem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return { ...tls, cert: chain.join(''), key: keyPem };
}
