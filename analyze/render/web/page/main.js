// SPDX-License-Identifier: GPL-2.0-or-later
// Makes each part of the page follow the selection in the URL's fragment.
import { findAll } from '../dom.js';
import { startBar, startCommands, startLinks } from './controls.js';
import { readData } from './data.js';
import { startGraph } from './graph.js';
import { startHeat } from './heat.js';
import { startLane } from './lane.js';
import { shadePlots } from './plot.js';
import { parseSelection } from './selection.js';
import { startTable, startUsage, startWaits } from './tables.js';

/** @typedef {import('./data.js').PageData} PageData */
/** @typedef {(selection: import('./selection.js').Selection) => void} Follower */

/**
 * @param {PageData} data
 * @param {PageData['parts'][number]} part
 * @param {HTMLElement} element
 * @returns {Follower}
 */
function startPart(data, part, element) {
	switch (part.type) {
	case 'lane': return startLane(data, part, element);
	case 'heat': return startHeat(data, part, element);
	case 'processes': return startUsage(data, part, element);
	case 'waits': return startWaits(data, part, element);
	case 'table': return startTable(data, part, element);
	case 'graph': return startGraph(data, part, element);
	}
}

async function startPage() {
	const data = await readData();
	const followers = [startBar(data), startCommands(data),
		...findAll(document, '.part').map((element, i) => startPart(data, data.parts[i], element))];
	const follow = () => {
		const selection = parseSelection(data, location.hash);
		shadePlots(data, selection);
		followers.forEach(follower => follower(selection));
	};

	startLinks(data);
	window.addEventListener('hashchange', follow);
	document.body.classList.add('scripted');
	follow();
	if (/=/.test(location.hash))
		document.getElementById('time')?.scrollIntoView();
}

startPage();
