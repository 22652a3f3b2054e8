// SPDX-License-Identifier: GPL-2.0-or-later
// The tables that follow the selection.
import { addHtml } from '../dom.js';
import { formatAmount, formatCount, formatShare, formatTime } from '../units.js';
import { ANY_PROCESS, selectsPart, sumCube } from './selection.js';

/** @typedef {import('./data.js').PageData} PageData */
/** @typedef {import('./main.js').Follower} Follower */
/** @typedef {{text: string, isName?: boolean, value?: number, process?: number}} TableCell */

const TABLE_ROWS = 10, WAIT_ROWS = 8;

/**
 * Replaces what the part shows, as html.c would draw it. Exact figures are attributes.
 * @param {HTMLElement} part
 * @param {string} caption
 * @param {string[]} titles
 * @param {TableCell[][]} rows
 */
function drawTable(part, caption, titles, rows, shown = TABLE_ROWS) {
	part.replaceChildren();
	const table = addHtml(addHtml(part, 'div', { class: 'scroll' }), 'table', { class: 'rows' });
	addHtml(table, 'caption', {}, caption + (rows.length > shown ? ` (the first ${shown} of ${rows.length})`
		: rows.length ? '' : ': none in the selection'));
	const heading = addHtml(table, 'tr');
	rows[0]?.forEach((cell, i) => addHtml(heading, 'th', { class: cell.isName ? 'name' : '' }, titles[i]));
	for (const cells of rows.slice(0, shown)) {
		const line = addHtml(table, 'tr');
		cells.forEach(({ text, isName, value, process }, i) => {
			const cell = addHtml(line, 'td', { class: isName ? 'name' : '', 'data-label': titles[i], 'data-value': value ?? '' });
			addHtml(cell, process === undefined ? 'span' : 'button', process === undefined ? {} : { 'data-process': process }, text);
		});
	}
}

/**
 * Without a selection, the part keeps what it came with, which has percentiles too.
 * @param {PageData} data
 * @param {HTMLElement} part
 * @param {Follower} draw
 * @returns {Follower}
 */
function whileSelected(data, part, draw) {
	const whole = [...part.children];
	return selection => selectsPart(data, selection) ? draw(selection) : part.replaceChildren(...whole);
}

/**
 * @param {PageData} data
 * @param {import('./data.js').Table} table
 * @param {HTMLElement} part
 */
export function startTable(data, { cube, caption, titles, keys, unit }, part) {
	return whileSelected(data, part, selection => {
		if (!cube)
			return;
		const counts = sumCube(cube, selection, 'count', 'row', keys.length + 1);
		const amounts = unit ? sumCube(cube, selection, 'amount', 'row', keys.length + 1) : counts;
		const total = amounts.reduce((sum, amount) => sum + amount);
		const order = [...counts.keys()].filter(row => counts[row]).sort((a, b) => amounts[b] - amounts[a]);
		const rest = titles.map((_, i) => i ? '' : '(smaller rows, added up to keep the page small)');
		drawTable(part, caption, [...titles, 'COUNT', ...unit ? ['TOTAL'] : [], 'SHARE'], order.map((row, place) =>
			place >= TABLE_ROWS ? [] : [
				...(keys[row - 1] ?? rest).map(text => ({ text, isName: true })),
				{ text: formatCount(counts[row]), value: counts[row] },
				...unit ? [{ text: formatAmount(amounts[row], unit), value: amounts[row] }] : [],
				{ text: formatShare(amounts[row], total) },
			]));
	});
}

/**
 * A process ranks by its largest share of a column. Blocked time only counts for a little.
 * @param {PageData} data
 * @param {import('./data.js').Usage} usage
 * @param {HTMLElement} part
 * @returns {Follower}
 */
export function startUsage({ processes }, { columns }, part) {
	return selection => {
		const ranks = processes.map(() => 0);
		const sums = columns.map(({ cube, unit, title }) => {
			const amounts = sumCube(cube, selection, unit === 'ns' ? 'amount' : 'count', 'process', processes.length);
			const total = amounts.reduce((sum, amount) => sum + amount) * (title === 'BLOCKED' ? 1000 : 1);
			amounts.forEach((amount, process) => { ranks[process] = Math.max(ranks[process], amount && amount / total); });
			return amounts;
		});
		const order = [...ranks.keys()].filter(process => ranks[process]).sort((a, b) => ranks[b] - ranks[a]);
		if (columns.length)
			drawTable(part, 'The top processes', ['PROCESS', ...columns.map(column => column.title)], order.map(process => [
				{ text: processes[process].label, isName: true, process },
				...columns.map(({ unit }, i) => ({ text: formatAmount(sums[i][process], unit), value: sums[i][process] })),
			]));
	};
}

/**
 * @param {PageData} data
 * @param {import('./data.js').Waits} list
 * @param {HTMLElement} part
 */
export function startWaits(data, { caption, titles, waits, dropped }, part) {
	return whileSelected(data, part, ({ from, to, process }) => {
		const rows = waits.filter(wait => wait.start < data.edges[to] && wait.start + wait.duration > data.edges[from] &&
			(process === ANY_PROCESS || wait.process === process)).slice(0, WAIT_ROWS).map(wait => [
			{ text: (wait.start / 1e9).toFixed(6) },
			{ text: (wait.partial ? 'at least ' : '') + formatTime(wait.duration), value: wait.duration },
			...wait.cells.map((text, i) => ({ text, isName: titles[i + 2] !== 'TID' })),
		]);
		drawTable(part, `${caption}, each at its whole length${dropped ? `; only those over ${formatTime(dropped)} are all known` : ''}`,
			titles, rows, WAIT_ROWS);
	});
}
