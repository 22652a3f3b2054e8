KANALYZE_LIBS += -lsqlite3
