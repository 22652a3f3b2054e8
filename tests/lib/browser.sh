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

# pointer_moves ELEMENT JQ: JQ makes the mouse's actions with move(X; Y), in parts of the element's size.
pointer_moves() {
	webdriver POST /actions "$(browser_eval "(each => (each.scrollIntoView({block: 'center'}), each))($1).getBoundingClientRect().toJSON()" |
		jq 'def move($x; $y): {type: "pointerMove", x: (.x + .width * $x | floor), y: (.y + .height * $y | floor)};
			def press: {type: "pointerDown", button: 0}; def release: {type: "pointerUp", button: 0};
			{actions: [{type: "pointer", id: "mouse", actions: ['"$2"']}]}')" >/dev/null
}

# browser_point ELEMENT [click]: moves the mouse to the element that a JavaScript expression gives.
browser_point() {
	pointer_moves "$1" "move(0.5; 0.5)${2:+, press, release}"
}

# browser_drag ELEMENT FROM TO: along it, between parts of its width.
browser_drag() {
	pointer_moves "$1" "move($2; 0.5), press, move($3; 0.5), release"
}

# browser_emulate WIDTH light|dark
browser_emulate() {
	webdriver POST /goog/cdp/execute "$(jq -n --argjson width "$1" '{cmd: "Emulation.setDeviceMetricsOverride",
		params: {$width, height: 800, deviceScaleFactor: 1, mobile: false}}')" >/dev/null
	webdriver POST /goog/cdp/execute "$(jq -n --arg value "$2" '{cmd: "Emulation.setEmulatedMedia",
		params: {features: [{name: "prefers-color-scheme", $value}]}}')" >/dev/null
}

# The least contrast of any text that is shown, and that text. A frame's lies on its box.
browser_least_contrast() {
	browser_eval "($(<"$ROOT/tests/lib/contrast.js"))()"
}

browser_shows() {
	[[ $(browser_eval "Boolean($1)") == true ]]
}

# The text of all that a selector matches, with | between.
select_text() {
	browser_eval "[...document.querySelectorAll('$1')].map(each => each.textContent).join('|')"
}

# Types a JSON string, in which "\ue00c" is Escape.
browser_type() {
	webdriver POST /actions "$(jq '{actions: [{type: "key", id: "keys", actions:
		[split("")[] | {type: "keyDown", value: .}, {type: "keyUp", value: .}]}]}' <<<"$1")" \
		>/dev/null
}
