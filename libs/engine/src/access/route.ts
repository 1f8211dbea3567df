import { type Api, apiNamedBy, apiOf, ROUTES, type Target } from '@plimsoll/spec';

const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;
const AZURE_DEPLOYMENT = /\/openai\/deployments\/([^/]+)/;

export function isAzure(url: URL): boolean {
  return AZURE_HOST.test(url.hostname) || AZURE_DEPLOYMENT.test(url.pathname);
}

/** In Azure's older routes the path chooses the model. */
export function azureDeploymentIn(url: URL): string | undefined {
  return AZURE_DEPLOYMENT.exec(url.pathname)?.[1];
}

function withoutVersion(api: Api): string {
  return ROUTES[api].replace('/v1', '');
}

/** What comes before the API's own part of the path, such as `/gateway/v1`. */
export function baseOf(url: URL): string {
  const path = url.pathname.replace(/\/+$/, '');
  const named = apiNamedBy(url.href);
  if (named) return path.slice(0, -withoutVersion(named).length);
  return path.replace(/(?<=\/v1)\/(chat|models)$/, '');
}

function pathFor(url: URL, api: Api, model: string | undefined): string {
  if (apiNamedBy(url.href) === api) return url.pathname;
  const base = baseOf(url);
  if (api === 'ollama') return base.replace(/\/(v1|api)$/, '') + ROUTES.ollama;
  if (AZURE_HOST.test(url.hostname) && /^(\/openai)?$/.test(base)) {
    const byDeployment = model && api !== 'responses' && url.searchParams.has('api-version');
    const azureBase = byDeployment ? `deployments/${encodeURIComponent(model)}` : 'v1';
    return `/openai/${azureBase}${withoutVersion(api)}`;
  }
  // Such as /v1, /api/paas/v4 or /v1beta/openai.
  const hasVersion = /\/v\d+([a-z]+\d*)?$|\/v\d\w*\/(.+\/)?openai$/.test(base);
  const isComplete = hasVersion || azureDeploymentIn(url) !== undefined;
  return base + (isComplete ? withoutVersion(api) : ROUTES[api]);
}

/** The whole URL that requests go to, from one that may stop anywhere short of it. */
export function routeOf(target: Target): URL {
  const url = new URL(target.url);
  url.pathname = pathFor(url, apiOf(target), target.model);
  url.hash = '';
  return url;
}
