# The style sheet of the HTML report is assembled into the program.
$(BUILD)/obj/analyze/reports/report/page.o: analyze/reports/report/page.css
