# The style sheet of the HTML report is assembled into the program.
$(BUILD)/obj/analyze/page/page.o: analyze/page/page.css
