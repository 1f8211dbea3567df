export * from './dispatcher.js';
export * from './access.js';
