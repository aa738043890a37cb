// Requests to the service. Paths are relative, so the page also works under a proxy's prefix.

import { askForKey, currentKey } from "./key.js";

const LONG_INTEGER = /[[,]-?\d{16,}[,\]]/;

export class Problem extends Error {
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

export const jobPath = (id, route = "") => `v1/jobs/${encodeURIComponent(id)}${route}`;

/** Where a file goes: to a new map, or onto a job's. */
export const submissionPath = (mapId) => (mapId ? jobPath(mapId, "/transform") : "v1/jobs");

export async function request(path, { query = {}, ...options } = {}) {
  const key = currentKey();
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(
    (error) => {
      throw error.name === "AbortError"
        ? error
        : new Problem("The service does not answer. Is it running?", 503);
    },
  );
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  if (response.status === 401 && (await askForKey(key ? detail : "")))
    return request(path, { query, ...options });
  throw new Problem(
    detail ?? `The service answered ${response.status} ${response.statusText}.`,
    response.status,
  );
}

export async function fetchJson(path, options) {
  const text = await (await request(path, options)).text();
  // An id of 19 digits would be rounded as a number. A reviver is slow, so it runs only where there is one.
  return JSON.parse(text, LONG_INTEGER.test(text) ? keepDigits : undefined);
}

function keepDigits(key, value, context) {
  return Number.isInteger(value) && /^-?\d{16,}$/.test(context?.source) ? context.source : value;
}

/** Post files and parameters as a form, leaving out those that are undefined. */
export function post(path, fields = {}, signal = undefined) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) body.append(name, value);
  return fetchJson(path, { method: "POST", body, signal });
}
