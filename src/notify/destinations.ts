import type { Destination } from "./destination.ts";
import { alertmanager } from "./paging/alertmanager.ts";
import { pagerDuty } from "./paging/pagerduty.ts";
import { webhook } from "./paging/webhook.ts";
import type { DestinationSettings, NotifySettings } from "./settings.ts";
import { incomingWebhook } from "./slack/incoming-webhook.ts";
import { slack } from "./slack/slack.ts";

/** Those that are set up without an entry under `destinations`, each named after its type. */
function builtIn({ slack, pagerduty, alertmanager, webhook }: NotifySettings): DestinationSettings[] {
  const candidates: (DestinationSettings | "" | undefined)[] = [
    slack.token && slack.channel && { type: "slack", channel: slack.channel },
    slack.webhookUrl && { type: "slack-webhook", url: slack.webhookUrl },
    pagerduty.routingKey && { type: "pagerduty", routingKey: pagerduty.routingKey, apiUrl: pagerduty.apiUrl },
    alertmanager.url && { type: "alertmanager", url: alertmanager.url },
    webhook.url && webhook.secret && { type: "webhook", url: webhook.url, secret: webhook.secret },
  ];
  return candidates.filter((candidate) => typeof candidate === "object");
}

function create(name: string, own: DestinationSettings, settings: NotifySettings): Destination {
  switch (own.type) {
    case "slack":
      return slack(name, own.channel, settings.slack);
    case "slack-webhook":
      return incomingWebhook(name, own);
    case "pagerduty":
      return pagerDuty(name, own);
    case "alertmanager":
      return alertmanager(name, own);
    case "webhook":
      return webhook(name, own);
  }
}

export function destinationsOf(settings: NotifySettings): Destination[] {
  return [
    ...builtIn(settings).map((own) => create(own.type, own, settings)),
    ...Object.entries(settings.destinations).map(([name, own]) => create(name, own, settings)),
  ];
}
