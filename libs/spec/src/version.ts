// eslint-disable-next-line @nx/enforce-module-boundaries -- the root package holds the one version
import manifest from '../../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;
