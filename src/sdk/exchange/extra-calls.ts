import { boundedName } from "./context.ts";
import { digest } from "./digests.ts";
import type { ExtraCall } from "./reader.ts";

interface MainCall {
  id?: string | undefined;
  model?: string | undefined;
  costUsd?: number | undefined;
}

/** The fields in which each extra call's event differs from that of the call that it was made for. */
export function extraCallFields(main: MainCall, extras: readonly ExtraCall[] = []): (MainCall & ExtraCall)[] {
  return extras.map(({ model, usage }, index) => ({
    // The start is kept, since an imported id says there whether it holds across sessions.
    id: main.id && `${main.id.slice(0, 32)}:${digest(main.id)}:${index + 1}`,
    model: model === undefined ? main.model : boundedName(model),
    usage,
    // A cost that was reported is that of the whole request.
    costUsd: main.costUsd === undefined ? undefined : 0,
  }));
}
