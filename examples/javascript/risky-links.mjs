// Flags links that hide where they lead. Reads one JSON line a case and writes one JSON line of labels.
import { isIP } from "node:net";
import { createInterface } from "node:readline";

const OWN_DOMAIN = "example.com";
const LINK = /\bhttps?:\/\/[^\s<>")]+/gi;
const TITLED_LINK = /\[(https?:\/\/[^\]\s]+)\]\((https?:\/\/[^)\s]+)\)/gi;

function parse(text) {
  const link = text.replace(/[.,;:!?]+$/, "");
  return URL.canParse(link) ? new URL(link) : null;
}

function detect(message) {
  const labels = new Set();
  for (const [, title, target] of message.matchAll(TITLED_LINK)) {
    if (parse(title)?.hostname !== parse(target)?.hostname) labels.add("disguised");
  }
  for (const [text] of message.replace(TITLED_LINK, " $2 ").matchAll(LINK)) {
    const url = parse(text);
    if (!url) continue;
    const host = url.hostname;
    const own = host === OWN_DOMAIN || host.endsWith(`.${OWN_DOMAIN}`);
    if (url.username.includes(".")) labels.add("disguised");
    if (isIP(host.replace(/^\[|\]$/g, ""))) labels.add("bare-address");
    if (!own && (host.replaceAll("-", ".").includes(OWN_DOMAIN) || host.includes("xn--"))) labels.add("lookalike");
    if (/\.(exe|scr|msi|bat|apk)$/i.test(url.pathname) && !own) labels.add("executable");
  }
  return [...labels];
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(detect(JSON.parse(line).input)));
}
