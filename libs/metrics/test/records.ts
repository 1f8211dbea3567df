import { emptyEvents, makeRecord, type RequestRecord, type StepLog } from '../src/index.js';

/** A record whose one-token events came at these milliseconds. */
export function answer(eventsMs: number[], fields: Partial<RequestRecord> = {}) {
  const events = emptyEvents(eventsMs.length);
  events.atUs.set(eventsMs.map((ms) => ms * 1000));
  events.tokens.fill(1);
  return makeRecord({ events, sentUs: 0, ...fields });
}

export function stepWith(fields: Partial<StepLog>): StepLog {
  return {
    index: 0,
    load: { rate: 1 },
    purpose: 'fixed',
    order: 0,
    shares: 1,
    startUs: 0,
    window: null,
    recoveryFromUs: null,
    endUs: fields.window?.toUs ?? 0,
    ending: 'planned',
    problems: [],
    ...fields,
  };
}
