import { ACKNOWLEDGEMENT, acknowledge, handBack, type StoredAcknowledgement } from "../model/acknowledgement.ts";
import type { Alert } from "../model/alert.ts";
import { createSilence, SILENCE, type Silence, type SilenceRequest } from "../model/silence.ts";
import { put, type Records } from "../store/records.ts";

// What people do to an incident. The API and Slack's buttons both come here, so an act means the same everywhere.

export const acknowledgementsOf = (records: Records, incidentId: string): Promise<StoredAcknowledgement[]> =>
  records.list(ACKNOWLEDGEMENT, { where: { incidentId } });

export async function acknowledgeIncident(
  records: Records,
  { incidentId }: Alert,
  request: { author: string; note?: string | undefined },
  now: number,
): Promise<StoredAcknowledgement> {
  const earlier = await acknowledgementsOf(records, incidentId);
  const acknowledgement = acknowledge({ ...request, incidentId }, earlier, now);
  if (!earlier.includes(acknowledgement)) await records.save(put(ACKNOWLEDGEMENT, acknowledgement));
  return acknowledgement;
}

export async function handIncidentBack(
  records: Records,
  { incidentId }: Alert,
  author: string | undefined,
  now: number,
): Promise<void> {
  const changed = handBack(await acknowledgementsOf(records, incidentId), author, now);
  await records.saveAll(changed.map((one) => put(ACKNOWLEDGEMENT, one)));
}

export async function addSilence(records: Records, request: SilenceRequest, now: number): Promise<Silence> {
  const earlier = await records.list(SILENCE, { where: { author: request.author } });
  const silence = createSilence(request, earlier, now);
  if (!earlier.includes(silence)) await records.save(put(SILENCE, silence));
  return silence;
}
