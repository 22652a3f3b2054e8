# Drives headless Chromium through WebDriver, with real clicks and keys.

# webdriver METHOD PATH [JSON]: prints the answer's value.
webdriver() {
	curl -sS --noproxy '*' --fail-with-body -X "$1" "$DRIVER$2" ${3:+-d "$3"} >answer.json ||
		fail "WebDriver refused $2: $(head -c 500 answer.json)"
	jq -cr .value answer.json
}

browser_start() {
	local arguments=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update "--user-data-dir=$PWD/profile"
		'--window-size=1300,900')
	# Its sandbox needs user namespaces, which containers often lack. It opens only our files.
	if ((EUID == 0)) || ! unshare -U true 2>/dev/null; then
		arguments+=(--no-sandbox)
	fi
	HOME=$PWD chromedriver --port=0 >driver.log 2>&1 &
	wait_until grep -q 'started successfully on port' driver.log
	DRIVER=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)
	DRIVER+=/session/$(webdriver POST /session "$(printf '%s\n' "${arguments[@]}" |
		jq -Rn '{capabilities: {alwaysMatch: {"goog:chromeOptions": {args: [inputs]}}}}')" |
		jq -r .sessionId)
	defer webdriver DELETE ''
}

browser_open() {
	webdriver POST /url "$(jq -n --arg url "file://$PWD/$1" '{$url}')" >/dev/null
}

# Prints the value of a JavaScript expression.
browser_eval() {
	webdriver POST /execute/sync "$(jq -n --arg script "return $1" '{$script, args: []}')"
}

# browser_point ELEMENT [click]: moves the mouse to the element that a JavaScript expression gives.
browser_point() {
	webdriver POST /actions "$(browser_eval "$1.getBoundingClientRect().toJSON()" |
		jq --arg click "${2-}" '{actions: [{type: "pointer", id: "mouse", actions: (
			[{type: "pointerMove", x: (.x + .width / 2 | floor), y: (.y + .height / 2 | floor)}]
			+ if $click == "" then [] else
				[{type: "pointerDown", button: 0}, {type: "pointerUp", button: 0}] end)}]}')" \
		>/dev/null
}

# Types a JSON string, in which "\ue00c" is Escape.
browser_type() {
	webdriver POST /actions "$(jq '{actions: [{type: "key", id: "keys", actions:
		[split("")[] | {type: "keyDown", value: .}, {type: "keyUp", value: .}]}]}' <<<"$1")" \
		>/dev/null
}
