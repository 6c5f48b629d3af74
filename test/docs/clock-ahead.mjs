// Preloaded into a process, this puts its clock CLOCK_AHEAD_MS ahead.
const aheadMs = Number(process.env.CLOCK_AHEAD_MS);
const realNow = Date.now;

Date.now = () => realNow() + aheadMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
