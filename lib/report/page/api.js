'use strict';
/* exported apiUrl, fetchReport */

const REQUEST_TIMEOUT_MS = 10000;

// Built from the origin because fetch refuses a URL that inherits user:password from the address bar.
// A proxy may serve the page at /prefix, with no closing slash.
function apiUrl(path) {
  return `${location.origin}${location.pathname.replace(/\/(index\.html)?$/, '')}/api/v1/${path}`;
}

// The overview if `model` is null, else that model in full.
async function fetchReport(model) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
  const query = model === null ? 'brief=1' : `model=${encodeURIComponent(model)}`;
  try {
    const response = await fetch(apiUrl(`models?${query}`), {cache: 'no-store', signal: controller.signal});
    if (response.status === 404 && model !== null) return {...await fetchReport(null), models: []};
    if (!response.ok) throw Object.assign(new Error(`HTTP ${response.status}`), {status: response.status});
    return await response.json();
  } finally {
    clearTimeout(timer);
  }
}
