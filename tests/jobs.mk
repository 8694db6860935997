# Builds each program in tests/jobs whose name matches ONLY with the mpicc in BIN, into OUT.
names := $(shell cd $(SOURCE)/tests/jobs && ls | sed -n 's/\.c$$//p' | grep -E -e '$(ONLY)')

all: $(addprefix $(OUT)/,$(names))

# These reach into libweft, to choose among the algorithms and to spawn programs that are not MPI's.
$(OUT)/collective_algorithms $(OUT)/spawner: INTERNALS = -I$(SOURCE) -lweft

$(OUT)/%: $(SOURCE)/tests/jobs/%.c $(wildcard $(SOURCE)/tests/jobs/*.h)
	mkdir -p $(OUT)
	$(BIN)/mpicc -D_GNU_SOURCE $(CFLAGS) -pthread $< -o $@ -lm $(INTERNALS)
