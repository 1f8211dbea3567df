export type * from './progress.js';
export * from './report.js';
