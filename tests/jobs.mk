# Builds each program in tests/jobs whose name matches ONLY with the mpicc in BIN, into OUT.
names := $(shell cd $(SOURCE)/tests/jobs && ls | sed -n 's/\.c$$//p' | grep -E -e '$(ONLY)')

all: $(addprefix $(OUT)/,$(names))

# These reach into libweft: to choose among the algorithms, to spawn programs that are not MPI's, and to alter a port.
$(OUT)/collective_algorithms $(OUT)/spawner $(OUT)/wrong_secret: INTERNALS = -I$(SOURCE) -lweft

$(OUT)/%: $(SOURCE)/tests/jobs/%.c $(wildcard $(SOURCE)/tests/jobs/*.h)
	mkdir -p $(OUT)
	$(BIN)/mpicc -D_GNU_SOURCE $(CFLAGS) -pthread $< -o $@ -lm $(INTERNALS)
