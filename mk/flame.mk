# The script of a flame graph is assembled into the program.
$(BUILD)/obj/analyze/render/flame/svg.o: analyze/render/flame/flame.js
