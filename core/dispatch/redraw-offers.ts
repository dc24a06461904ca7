import { driftStatusSchema } from '../model/status.ts';
import { remediesFor } from '../remedies/definitions.ts';
import { listAlerts } from '../store/alerts.ts';
import { redrawAlert } from '../store/deliveries.ts';
import type { Service } from '../store/service.ts';

const offersRemedies = (topic: string): boolean =>
  driftStatusSchema.safeParse(topic).success || remediesFor(topic).length > 0;

/** Content that has failed must be recommended nowhere, and any alert with remedies may be offering it. */
export async function redrawOffers({ table, config }: Service): Promise<void> {
  if (config.mode === 'detect') return;
  for (const { id, cause } of await listAlerts(table)) {
    if (offersRemedies(cause.topic)) await redrawAlert(table, id);
  }
}
