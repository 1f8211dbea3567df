export { highestLoadMet } from './answer.js';
export * from './build.js';
export * from './export-lines.js';
export * from './format.js';
export type * from './progress.js';
export type { ReportQuery } from './query.js';
export * from './record-line.js';
export * from './report.js';
export * from './text.js';
