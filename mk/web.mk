# The style sheets and scripts of analyze/render/web are assembled into kanalyze. A script is its
# modules joined in one function, without their `import` and `export`, so each top-level name must
# be unique, and an `import` must fit on one line. The module that starts it comes last.

WEB := analyze/render/web
FLAME_MODULES := $(addprefix $(WEB)/,dom.js units.js flame/frames.js flame/drawing.js flame/view.js)
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard $(WEB)/page/*.js)))

$(BUILD)/generated/flame.js: $(FLAME_MODULES) $(WEB)/flame/main.js
$(BUILD)/generated/page.js: $(FLAME_MODULES) $(PAGE_MODULES) $(WEB)/page/main.js
$(BUILD)/generated/flame.js $(BUILD)/generated/page.js:
	@mkdir -p $(@D)
	{ echo "(() => { 'use strict';" && \
		sed -E '/^import /d; s/^export //; /^\s*(\/\/|\/\*\*|\* |\*\/|$$)/d' $^ && echo '})();'; } >$@

$(BUILD)/obj/analyze/render/assets.o: $(BUILD)/generated/flame.js $(BUILD)/generated/page.js \
	$(wildcard $(WEB)/*/style.css)
$(BUILD)/obj/analyze/render/assets.o: private CPPFLAGS += -DSCRIPTS_PATH='"$(BUILD)/generated"'
