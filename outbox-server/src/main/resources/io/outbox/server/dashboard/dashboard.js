import {drawChart} from './chart.js';
import {HeldEventTable} from './held-events.js';
import {callApi, formatDuration, formatError, formatNumber, formatTime, onActivate, runAndReport} from './common.js';

const OUTCOME_DISPLAY_MILLIS = 15000;

const cards = new Map();
let samples = [];
let interval = 5000;
let pendingRefresh = Promise.resolve();

function classifyStatus(status, outage) {
  if (status.paused) return ['paused', 'warning'];
  if (outage) return [status.instances.length > 0 || status.queued === 0 ? 'unavailable' : 'not served', 'critical'];
  if (status.dead > 0) return ['has dead events', 'critical'];
  if (status.queued > 0 && status.oldestSeconds >= 60 && (status.lastDeliverySeconds ?? Infinity) >= 60) {
    return ['not delivering', 'critical'];
  }
  if (status.held > 0) return ['retrying', 'warning'];
  return [status.queued > 0 ? 'has a backlog' : 'up to date', 'healthy'];
}

/** One subscription. */
class SubscriptionCard {
  constructor(name) {
    this.name = name;
    this.root = document.getElementById('subscription').content.firstElementChild.cloneNode(true);
    this.findElement('h2').textContent = this.root.ariaLabel = name;
    this.events = new HeldEventTable(this, this.findElement('.events'));
    onActivate(this.findElement('.pause'),
      () => this.executeAction(this.findElement('.bar output'), this.paused ? 'resume' : 'pause'));
    document.querySelector('main').append(this.root);
  }

  findElement(selector) {
    return this.root.querySelector(selector);
  }

  update(status, outage) {
    this.paused = status.paused;
    this.setState(...classifyStatus(status, outage));
    Object.assign(this.findElement('.outage'), {textContent: formatError(outage ?? ''), hidden: !outage});
    this.findElement('.pause').textContent = status.paused ? 'Resume' : 'Pause';
    for (const count of ['queued', 'held', 'dead']) {
      this.findElement(`dd.${count}`).textContent = (status.estimated.includes(count) ? '~' : '') + formatNumber(status[count]);
    }
    this.findElement('dd.held').classList.toggle('warning', status.held > 0);
    this.findElement('dd.dead').classList.toggle('critical', status.dead > 0);
    this.findElement('.oldest').textContent = status.queued + status.held + status.dead > 0 ? formatDuration(status.oldestSeconds) : '–';
    this.drawCharts();
    return this.events.update(status);
  }

  setState(state, severity) {
    Object.assign(this.findElement('.state'), {textContent: state, className: `state ${severity}`});
  }

  drawCharts() {
    const series = samples
      .filter(({counts}) => Object.hasOwn(counts, this.name))
      .map(({time, counts}) => [time, ...counts[this.name]]);
    // Relays store their counts about once a second, so the rate is averaged over two intervals.
    const rates = series.flatMap(([time, , delivered]) => {
      const [startTime, , startCount] = series.findLast(([sampleTime]) => sampleTime <= time - 2 * interval) ?? series[0];
      return time - startTime < interval ? [] : [[time, Math.max(0, delivered - startCount) * 1000 / (time - startTime)]];
    });
    const end = samples.at(-1).time;
    const span = [Math.min(samples[0].time, end - 12 * interval), end];
    drawChart(this.findElement('.backlog'), series, span);
    drawChart(this.findElement('.rate'), rates, span);
  }

  async executeAction(output, action, parameters) {
    await runAndReport(output, async () =>
      (await callApi('action', {do: action, subscription: this.name, ...parameters}, 'POST')).outcome);
    await refresh();
  }
}

/** Removes old outcomes, and after a recovery the errors that the outage caused. */
function clearOutcomes(hasRecovered) {
  for (const output of document.querySelectorAll('output.healthy, output.critical')) {
    if (Date.now() - output.dataset.time > OUTCOME_DISPLAY_MILLIS || (hasRecovered && output.matches('.critical'))) {
      Object.assign(output, {textContent: '', className: 'outcome'});
    }
  }
}

async function loadStatus() {
  const report = await callApi('status', {since: samples.at(-1)?.time ?? 0});
  interval = report.intervalMillis;
  samples = [...samples, ...report.samples].slice(-report.kept);
  document.title = `${report.name} · Outbox`;
  document.getElementById('name').textContent = report.name;
  if (samples.length > 0) {
    document.getElementById('updated').textContent = `as of ${formatTime(samples.at(-1).time)}`;
  }
  for (const [name, card] of cards) {
    if (!report.subscriptions.some(status => status.name === name)) {
      card.root.remove();
      cards.delete(name);
    }
  }
  if (report.error) {
    throw new Error(`The database query failed. ${report.error}`);
  }
  const outages = new Map(Object.entries(report.outages));
  const taskProblems = [...outages].filter(([name]) => !report.subscriptions.some(status => status.name === name));
  Object.assign(document.getElementById('tasks'), {
    textContent: taskProblems.map(([name, cause]) => `${name}: ${formatError(cause)}`).join(' '),
    hidden: taskProblems.length === 0,
  });
  await Promise.all(report.subscriptions.map(status => {
    if (!cards.has(status.name)) {
      cards.set(status.name, new SubscriptionCard(status.name));
    }
    return cards.get(status.name).update(status, outages.get(status.name));
  }));
}

/** Serialised, so that an older response never overwrites a newer one. */
function refresh() {
  const banner = document.getElementById('banner');
  return pendingRefresh = pendingRefresh.then(loadStatus).then(
    () => {
      clearOutcomes(!banner.hidden);
      banner.hidden = true;
    },
    failure => {
      Object.assign(banner, {textContent: `The displayed data is stale. ${formatError(failure.message)}`, hidden: false});
      cards.forEach(card => card.setState('stale', 'warning'));
    });
}

addEventListener('hashchange', refresh);
addEventListener('resize', () => cards.forEach(card => card.drawCharts()));
document.addEventListener('visibilitychange', () => document.hidden || refresh());
await refresh();
for (;;) {
  await new Promise(resolve => setTimeout(resolve, interval));
  if (!document.hidden) {
    await refresh();
  }
}
