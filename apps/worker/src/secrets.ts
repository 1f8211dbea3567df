// PLIMSOLL_SECRETS: the only variables that a submitted spec may name, and where each may be sent.
import { type ReadSecret, secretFromEnv } from '@plimsoll/engine';
import { InputError, RunError } from '@plimsoll/spec';

type Environment = Record<string, string | undefined>;

function parseBinding(entry: string, index: number): string {
  const [, name, address = ''] = /^([A-Za-z_]\w*)\s*=\s*(https?:\/\/.+)$/i.exec(entry) ?? [];
  const url = URL.canParse(address) ? new URL(address) : null;
  if (url && url.href === `${url.origin}/`) return `${name}=${url.origin}`;
  // Not quoted: the likeliest mistake is to give the key itself.
  const message = `entry ${index + 1} is not a variable's name and an origin, with no path. Write it like OPENAI_API_KEY=https://api.openai.com.`;
  throw new InputError([{ key: 'PLIMSOLL_SECRETS', message }]);
}

export function boundSecrets(env: Environment): ReadSecret {
  const entries = (env.PLIMSOLL_SECRETS ?? '').split(',').map((entry) => entry.trim());
  const bindings = new Set(entries.filter(Boolean).map(parseBinding));
  const read = secretFromEnv(env);
  return (name, url) => {
    const { origin } = new URL(url);
    if (bindings.has(`${name}=${origin}`)) return read(name, url);
    // The same words whether or not the variable exists, so a spec cannot find out which do.
    throw new RunError({
      code: 'secret_not_allowed',
      message: `The variable ${name} may not be sent to ${origin}.`,
      remedy: `If it should be, add ${name}=${origin} to PLIMSOLL_SECRETS on the workers.`,
    });
  };
}
