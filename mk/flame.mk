# The script of a flame graph is assembled into the program.
$(BUILD)/obj/analyze/flame/svg.o: analyze/flame/flame.js
