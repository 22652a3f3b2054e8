// An expression for tests/lib/browser.sh: the least contrast of the texts in a page, as WCAG 2 defines it.
() => {
	const channels = colour => colour.match(/[\d.]+/g).map(Number);
	const luminance = colour => channels(colour).slice(0, 3).map(value => value / 255)
		.map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
		.reduce((sum, value, i) => sum + value * [0.2126, 0.7152, 0.0722][i], 0);
	const paperOf = element => {
		const colour = getComputedStyle(element).backgroundColor;
		return channels(colour)[3] === 0 ? paperOf(element.parentElement) : colour;
	};
	const pairsOf = element => {
		const style = getComputedStyle(element), fillOf = box => getComputedStyle(box).fill;
		if (element.matches('text'))
			return [[style.fill, fillOf(element.parentNode.querySelector('rect'))]];
		if (element.matches('.states span'))
			return [...element.parentNode.querySelectorAll('rect')].map(box => [style.color, fillOf(box)]);
		return [[style.color, paperOf(element)]];
	};
	return [...document.querySelectorAll('body *, foreignObject *')]
		.filter(element => element.checkVisibility() && !element.matches('title') &&
			[...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
		.flatMap(element => pairsOf(element).map(pair => {
			const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
			return { contrast: (light + 0.05) / (dark + 0.05), text: element.textContent };
		}))
		.reduce((least, each) => each.contrast < least.contrast ? each : least);
}
