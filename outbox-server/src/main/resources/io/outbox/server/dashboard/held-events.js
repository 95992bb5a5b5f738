import {
  callApi, createElement, formatDateTime, formatError, formatNumber, onActivate, renderText, runAndReport,
} from './common.js';

const MAX_CELL_KEY_LENGTH = 80;
const MAX_CELL_ERROR_LENGTH = 300;

function renderPreview(value) {
  if (value === null) {
    return '(none)';
  }
  return renderText((value.text ?? `(Base64) ${value.base64}`) + (value.cut ? '… ("dead show" prints all of it)' : ''));
}

const renderKey = (event, maxLength) => (event.key === null ? createElement('i', '', 'none') : renderText(event.key, maxLength));

const renderError = (event, maxLength) => renderText(formatError(event.error ?? 'Not attempted yet.'), maxLength);

function openDialog(id) {
  const dialog = document.getElementById(id);
  dialog.querySelector('.close').onclick = () => dialog.close();
  dialog.showModal();
  return dialog;
}

/** One subscription's table of held and dead events. */
export class HeldEventTable {
  /** The "after" cursor of each visited page. */
  #pageCursors = [];
  #nextCursor = null;
  #requestCount = 0;
  /** Rows are updated in place, to preserve the focus and the text selection. A row never shows another event. */
  #rowsByIdentity = new Map();

  constructor(card, root) {
    this.card = card;
    this.root = root;
    this.output = root.querySelector('.bar output');
    this.onlyDead = root.querySelector('.only-dead');
    this.onlyDead.onchange = () => this.#goToPage([]);
    onActivate(root.querySelector('.next'), () => this.#goToPage([...this.#pageCursors, this.#nextCursor]));
    onActivate(root.querySelector('.previous'), () => this.#goToPage(this.#pageCursors.slice(0, -1)));
    onActivate(root.querySelector('.retry-dead'), () => card.executeAction(this.output, 'retry-dead'));
  }

  async update(status) {
    const isEmpty = status.held + status.dead === 0;
    this.root.querySelector('.retry-dead').ariaDisabled = status.dead === 0;
    if (isEmpty) {
      this.#renderRows([]);
    } else {
      await this.#loadPage();
    }
    // Stays visible while it shows the outcome of the action that emptied it.
    this.root.hidden = isEmpty && this.output.textContent === '';
  }

  #goToPage(pageCursors) {
    this.#pageCursors = pageCursors;
    return runAndReport(this.output, () => this.#loadPage());
  }

  async #loadPage() {
    const requestNumber = ++this.#requestCount;
    const {events, next} = await callApi('held', {
      subscription: this.card.name,
      ...(this.onlyDead.checked && {only: 'dead'}),
      ...(this.#pageCursors.length > 0 && {after: this.#pageCursors.at(-1)}),
    });
    if (requestNumber !== this.#requestCount) {
      return;
    }
    if (events.length === 0 && this.#pageCursors.pop()) {
      return this.#loadPage();
    }
    this.#nextCursor = next;
    this.root.querySelector('.next').ariaDisabled = !next;
    this.root.querySelector('.previous').ariaDisabled = this.#pageCursors.length === 0;
    this.root.querySelector('.page-number').textContent = `Page ${this.#pageCursors.length + 1}`;
    this.root.querySelector('nav').hidden = !next && this.#pageCursors.length === 0;
    this.#renderRows(events);
  }

  #renderRows(events) {
    const body = this.root.querySelector('tbody');
    const hadFocus = body.contains(document.activeElement);
    const rows = new Map(events.map(event => {
      const identity = JSON.stringify([event.id, event.topic, event.key, event.publishedAt]);
      const row = this.#rowsByIdentity.get(identity) ?? this.#createRow(event);
      this.#updateRow(row, event);
      return [identity, row];
    }));
    this.#rowsByIdentity.forEach((row, identity) => rows.has(identity) || row.remove());
    [...rows.values()].forEach((row, index) => body.rows[index] === row || body.insertBefore(row, body.rows[index] ?? null));
    this.#rowsByIdentity = rows;
    if (hadFocus && !body.contains(document.activeElement)) {
      // Not the next row, where a repeated key press would act on another event.
      this.root.querySelector('h3').focus();
    }
  }

  #createRow(event) {
    const row = document.getElementById('held-event').content.firstElementChild.cloneNode(true);
    const output = row.querySelector('output');
    const executeAction = async action => {
      await this.card.executeAction(output, action, {id: event.id});
      if (!row.isConnected) {
        Object.assign(this.output, {textContent: output.textContent, className: output.className});
        this.output.dataset.time = Date.now();
        this.root.hidden = false;
      }
    };
    row.querySelector('.topic').append(renderText(event.topic));
    row.querySelector('.key').append(renderKey(event, MAX_CELL_KEY_LENGTH));
    row.querySelector('.id').append(renderText(event.id, MAX_CELL_KEY_LENGTH));
    onActivate(row.querySelector('.show'), () => runAndReport(output, () => this.#showEvent(event.id)));
    onActivate(row.querySelector('.retry'), () => executeAction('retry'));
    onActivate(row.querySelector('.discard'), () => this.#confirmDiscard(event, () => executeAction('discard')));
    return row;
  }

  #updateRow(row, event) {
    const [state, severity] = !event.nextTry ? ['dead', 'critical'] : event.error === null ? ['pending', 'muted'] : ['held', 'warning'];
    Object.assign(row.querySelector('.state'), {
      textContent: state,
      className: `state ${severity}`,
      title: event.nextTry ? `Next attempt at ${formatDateTime(event.nextTry)}` : 'All attempts are exhausted',
    });
    const error = renderError(event, MAX_CELL_ERROR_LENGTH);
    if (row.querySelector('.error').textContent !== error.textContent) {
      row.querySelector('.error').replaceChildren(error);
    }
    row.querySelector('.attempts').textContent = formatNumber(event.attempts);
    row.querySelector('.followers').textContent = formatNumber(event.followers);
    // The server rejects discarding an event that has never failed.
    row.querySelector('.discard').ariaDisabled = state === 'pending';
  }

  async #showEvent(id) {
    const event = await callApi('event', {subscription: this.card.name, id});
    const fields = [
      ['Error', renderError(event)],
      ['Id', renderText(event.id)],
      ['Topic', renderText(event.topic)],
      ['Key', renderKey(event)],
      ['Published', formatDateTime(event.publishedAt)],
      ['Attempts', formatNumber(event.attempts)],
      ['Next attempt', event.nextTry ? formatDateTime(event.nextTry) : 'none (dead)'],
      ...event.headers.map(({name, value}) => ['Header', renderText(name), ': ', renderPreview(value)]),
      ['Payload', event.payload ? `${formatNumber(event.payload.bytes)} bytes` : 'null (tombstone)'],
    ];
    const dialog = openDialog('event');
    dialog.querySelector('dl').replaceChildren(
      ...fields.flatMap(([name, ...content]) => [createElement('dt', '', name), createElement('dd', '', ...content)]));
    dialog.querySelector('pre').replaceChildren(renderPreview(event.payload));
  }

  #confirmDiscard(event, discard) {
    const dialog = openDialog('discard');
    dialog.querySelector('p').replaceChildren(
      'Discard event ', renderText(event.id), ' with key ', renderKey(event, MAX_CELL_KEY_LENGTH), '? ',
      renderText(this.card.name), ' will never receive it. Later events of the key will be delivered.');
    onActivate(dialog.querySelector('.confirm'), () => {
      dialog.close();
      discard();
    });
  }
}
