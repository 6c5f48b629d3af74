/** How a method reads a private field: as written, and as TypeScript, esbuild, Babel and SWC compile it. */
const READS_PRIVATE_FIELD = /\.#|private_?(?:field|method|get|set)/i;

/**
 * A copy of a tool with some members replaced, so that sessions can each wrap one tool. It is an instance of the same
 * class. A copy has no private fields, so the accessors and methods that may need those run on the original.
 */
export function copyWith<Tool extends object>(tool: Tool, members: Record<string, unknown>): Tool {
  const own: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(tool);
  const forwarded = inheritedMembers(tool).flatMap(([name, { value, get, set }]): [string, PropertyDescriptor][] => {
    if (get || set) return [[name, { get: get?.bind(tool), set: set?.bind(tool), configurable: true }]];
    if (typeof value !== "function" || !readsPrivateField(value)) return [];
    return [[name, { value: value.bind(tool), writable: true, configurable: true }]];
  });
  const replaced = Object.entries(members).map(([name, value]): [string, PropertyDescriptor] => [
    name,
    { value, enumerable: own[name]?.enumerable ?? false, writable: true, configurable: true },
  ]);
  return Object.create(Object.getPrototypeOf(tool), {
    ...Object.fromEntries(forwarded),
    ...own,
    ...Object.fromEntries(replaced),
  });
}

const privateReaders = new WeakMap<object, boolean>();

export function readsPrivateField(method: object): boolean {
  if (!privateReaders.has(method)) privateReaders.set(method, READS_PRIVATE_FIELD.test(String(method)));
  return privateReaders.get(method) === true;
}

/** What an object has from its classes. Where a subclass overrides a member, its own is given. */
export function inheritedMembers(instance: object): [string, PropertyDescriptor][] {
  const prototype: object | null = Object.getPrototypeOf(instance);
  // The end of the chain is Object's own prototype.
  if (!prototype || !Object.getPrototypeOf(prototype)) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(([name]) => name !== "constructor");
  return [...new Map([...inheritedMembers(prototype), ...own])];
}

/** Replaces a method of the object itself, without adding to the keys that it lists. */
export function replaceMethod(holder: object, name: string, value: unknown): void {
  const enumerable = Object.getOwnPropertyDescriptor(holder, name)?.enumerable ?? false;
  Object.defineProperty(holder, name, { value, enumerable, writable: true, configurable: true });
}
