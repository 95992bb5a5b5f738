// Server data is always inserted as text nodes, never as markup.

const READ_TIMEOUT_MILLIS = 4000;
/** An action waits for in-flight rounds. */
const ACTION_TIMEOUT_MILLIS = 60000;
/** Control, formatting and separator characters, which are invisible or reorder the surrounding text. */
const INVISIBLE_CHARACTER = /([[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]--[\n\t]])/v;

export function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** Isolates `text` from the direction of its context, and shows each invisible character as a highlighted escape. */
export function renderText(text, maxLength = Infinity) {
  const truncated = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return createElement('bdi', '', ...truncated.split(INVISIBLE_CHARACTER).map((part, index) => (index % 2 === 0
    ? part
    : createElement('span', 'escape', `\\u${part.codePointAt(0).toString(16).padStart(4, '0')}`))));
}

/** Moves the token from the URL to the tab's storage, so that it is not copied with the URL. */
function readToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token) {
    sessionStorage.setItem('token', token);
    history.replaceState(null, '', location.pathname);
  }
  return sessionStorage.getItem('token');
}

export async function callApi(path, parameters, method = 'GET') {
  // The document URL may contain credentials, which fetch rejects.
  const url = new URL(`api/${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  const token = readToken();
  const headers = {'X-Outbox-Action': '1', ...(token && {Authorization: `Bearer ${token}`})};
  const signal = AbortSignal.timeout(method === 'GET' ? READ_TIMEOUT_MILLIS : ACTION_TIMEOUT_MILLIS);
  let response, body;
  try {
    response = await fetch(url, {method, headers, signal});
    body = await response.json();
  } catch {
    throw new Error('The server is not responding.');
  }
  if (!response.ok) {
    if (response.status === 401) {
      sessionStorage.removeItem('token');
    }
    throw new Error(body.error);
  }
  return body;
}

/** Shows the progress and the outcome of `task` in `output`. `task` returns the message for success. */
export async function runAndReport(output, task) {
  Object.assign(output, {textContent: 'In progress…', className: 'outcome muted'});
  try {
    Object.assign(output, {textContent: await task() ?? '', className: 'outcome healthy'});
  } catch (failure) {
    Object.assign(output, {textContent: formatError(failure.message), className: 'outcome critical'});
  }
  output.dataset.time = Date.now();
}

/** Ignores the second click of a double click, and clicks while `handler` runs. Disabling would lose the focus. */
export function onActivate(button, handler) {
  button.onclick = async ({detail}) => {
    if (detail > 1 || button.ariaDisabled === 'true' || button.ariaBusy === 'true') {
      return;
    }
    button.ariaBusy = true;
    try {
      await handler();
    } finally {
      button.ariaBusy = false;
    }
  };
}

/** Removes the package names of Java exceptions. */
export const formatError = error => error.replaceAll(/\b(?:[a-z][a-z0-9_]*\.){2,}(?=[A-Z][\w$]*(?:Exception|Error)\b)/g, '');

export const formatNumber = value => Math.round(value).toLocaleString('en');

/** All times are in UTC, as in the output of the commands. */
export const formatTime = time => `${new Date(time).toISOString().slice(11, 19)} UTC`;

export const formatDateTime = time => `${new Date(time).toISOString().slice(0, 10)} ${formatTime(time)}`;

export function formatDuration(seconds) {
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min']];
  const [size, unit] = units.find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}
