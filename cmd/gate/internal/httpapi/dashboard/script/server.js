
const patienceMilliseconds = 10000;

// A proxy may serve the page at /gate as well as at /gate/.
const adminURL = `${location.origin}${location.pathname.replace(/\/?$/, "/")}v1/admin/`;

// Signing out aborts this, so that no late answer puts anything back on the page.
let session = new AbortController();

// code is gate's own, and is missing if the answer did not come from gate.
class Failure extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

async function request(method, path) {
  let response, text;
  try {
    response = await fetch(adminURL + path, {
      method,
      headers: { Authorization: `Bearer ${sessionStorage.getItem(adminURL)}` },
      signal: AbortSignal.any([session.signal, AbortSignal.timeout(patienceMilliseconds)]),
    });
    text = await response.text();
  } catch (error) {
    throw new Failure(error.name === "TimeoutError" ? "the server did not answer in time" : "the server cannot be reached");
  }
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    body = null;
  }
  // Only gate sets this header, so a proxy's sign-in page is not taken for a success.
  if (!response.headers.has("X-Request-Id") || response.status !== 204 && (response.ok ? !body : !body?.error?.code)) {
    throw new Failure(`a proxy answered in place of gate (HTTP ${response.status})`);
  }
  if (!response.ok) throw new Failure(body.error.message, body.error.code);
  return body;
}

// Quotes, spaces and invisible characters come along when a token is copied from a chat or a document.
function cleanToken(pasted) {
  const token = pasted.replace(/[\s\p{Cf}\p{Pi}\p{Pf}"'`„]/gu, "").replace(/^bearer/i, "");
  return /^[\x21-\x7e]+$/.test(token) ? token : null;
}
