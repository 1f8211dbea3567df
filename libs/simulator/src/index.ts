export { type Simulator, type SimulatorOptions, startSimulator } from './http/server.js';
export { createModel, type Model, type ModelStats } from './model.js';
export { BLOCK_TOKENS } from './prefix-cache.js';
export { type Profile, resolveProfile } from './profile.js';
export { type NamedProfile, type ProfileName, PROFILES } from './profiles.js';
export type { Ask, Ending, OnEnd, OnOutput, SimulatedRequest } from './request.js';
