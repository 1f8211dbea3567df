export { type ControlPlane, startControlPlane } from './control-plane.js';
export { readSettings, type Settings } from './core/settings.js';
