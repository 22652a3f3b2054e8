# The style sheet of the HTML report is assembled into the program.
$(BUILD)/obj/analyze/render/html.o: analyze/render/page.css
