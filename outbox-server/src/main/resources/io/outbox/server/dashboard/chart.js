import {formatNumber, formatTime} from './common.js';

const compactFormat = new Intl.NumberFormat('en', {notation: 'compact'});
const [LEFT, TOP, BOTTOM] = [38, 10, 18];

function createShape(tag, attributes, text = '') {
  const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
  shape.textContent = text;
  return shape;
}

/** Rounds up to an even multiple of a power of ten, so that the middle grid line is an integer. */
function roundUpAxisMaximum(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return [2, 4, 6, 8, 10].find(step => step * power >= value) * power;
}

/** Draws points of [time, value]. The caption shows the last one, or the one under the pointer. */
export function drawChart(figure, points, [start, end]) {
  const svg = figure.querySelector('svg');
  const caption = figure.querySelector('b');
  const {width, height} = svg.getBoundingClientRect();
  const axisMaximum = roundUpAxisMaximum(Math.max(0, ...points.map(([, value]) => value)));
  const x = time => LEFT + (width - LEFT - 2) * (time - start) / (end - start);
  const y = value => TOP + (height - TOP - BOTTOM) * (1 - value / axisMaximum);

  svg.replaceChildren(
    ...[0, axisMaximum / 2, axisMaximum].flatMap(value => [
      createShape('line', {x1: LEFT, x2: width, y1: y(value), y2: y(value)}),
      createShape('text', {x: LEFT - 6, y: y(value) + 4, 'text-anchor': 'end'}, compactFormat.format(value))]),
    createShape('text', {x: LEFT, y: height - 2}, formatTime(start)),
    createShape('text', {x: width, y: height - 2, 'text-anchor': 'end'}, formatTime(end)));
  if (points.length === 0) {
    return;
  }
  const curve = points.map(([time, value]) => `${x(time)},${y(value)}`).join(' ');
  svg.append(
    createShape('polygon', {class: 'area', points: `${x(points[0][0])},${y(0)} ${curve} ${x(points.at(-1)[0])},${y(0)}`}),
    createShape('polyline', {class: 'curve', points: curve}));

  const formatValue = value => (value > 0 && value < 10 && value % 1 ? value.toFixed(1) : formatNumber(value));
  svg.onpointerleave = () => (caption.textContent = formatValue(points.at(-1)[1]));
  svg.onpointermove = ({offsetX}) => {
    const [time, value] = points.find(([time]) => x(time) >= offsetX) ?? points.at(-1);
    caption.textContent = `${formatValue(value)} at ${formatTime(time)}`;
  };
  svg.onpointerleave();
  svg.ariaLabel = `${caption.parentNode.textContent}, and at most ${formatNumber(axisMaximum)} since ${formatTime(start)}`;
}
