// SPDX-License-Identifier: GPL-2.0-or-later
// A chart that is stacked by process. With a process selected, it shows that one alone.
import { addSvg, find } from '../dom.js';
import { formatCount, formatSize } from '../units.js';
import { boxPath, startPlot } from './plot.js';
import { ANY_PROCESS } from './selection.js';

const LANE_HEIGHT = 1000, PROCESSES_TOLD = 5;

/**
 * @param {number} rate
 * @param {import('./data.js').Lane['unit']} unit
 */
function formatRate(rate, unit) {
	const rounded = Number(rate.toPrecision(3));
	if (unit === 'cpus')
		return `${rounded} CPU${rounded === 1 ? '' : 's'}`;
	return `${unit === 'bytes' ? formatSize(rate) : formatCount(rounded)}/s`;
}

/**
 * @param {import('./data.js').PageData} data
 * @param {import('./data.js').Lane} lane
 * @param {HTMLElement} part
 * @returns {import('./main.js').Follower}
 */
export function startLane(data, { cube, unit }, part) {
	const svg = find(part, 'svg'), ceiling = find(part, '.levels div');
	const stacked = [...svg.children], stackedCeiling = ceiling.textContent;
	const cells = cube.column.map((column, i) => ({ column, process: cube.process[i],
		rate: (unit === 'cpus' ? cube.amount[i] : cube.count[i] * 1e9) / (data.edges[column + 1] - data.edges[column]) }));
	let shown = ANY_PROCESS;

	startPlot(data, part, column => cells
		.filter(cell => cell.column === column && cell.rate && [ANY_PROCESS, cell.process].includes(shown))
		.sort((a, b) => b.rate - a.rate).slice(0, PROCESSES_TOLD)
		.map(cell => `${formatRate(cell.rate, unit)}: ${data.processes[cell.process].label}`).join('\n'));
	return ({ process }) => {
		if (process === shown)
			return;
		shown = process;
		const own = cells.filter(cell => cell.process === process && cell.rate);
		const peak = Math.max(0, ...own.map(cell => cell.rate));
		const boxes = own.map(({ column, rate }) => boxPath(data, column, LANE_HEIGHT * (1 - rate / peak), LANE_HEIGHT));
		svg.replaceChildren(...process === ANY_PROCESS ? stacked : []);
		ceiling.textContent = process === ANY_PROCESS ? stackedCeiling : formatRate(peak, unit);
		if (own.length)
			addSvg(svg, 'path', { class: `p${data.processes[process].colour}`, d: boxes.join('') });
	};
}
