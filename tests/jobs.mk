# Builds, with the mpicc or mpifort in BIN and into OUT, each program in tests/jobs whose name matches ONLY or stands in
# a script whose name does.
sources := $(wildcard $(SOURCE)/tests/jobs/*.c $(if $(wildcard $(BIN)/mpifort),$(SOURCE)/tests/jobs/*.F90))
matching = $(shell printf '%s\n' $(basename $(notdir $(1))) | grep -E -e '$(ONLY)')
scripts := $(patsubst %,$(SOURCE)/tests/commands/%.sh,$(call matching,$(wildcard $(SOURCE)/tests/commands/*.sh)))
mentioned := $(shell grep -ohE '\w+' /dev/null $(scripts) | sort -u)
names := $(call matching,$(sources)) $(filter $(mentioned),$(basename $(notdir $(sources))))

all: $(addprefix $(OUT)/,$(names))

# These reach into libweft: to choose among the algorithms, to spawn programs that are not MPI's, and to alter a port.
$(OUT)/collective_algorithms $(OUT)/spawner $(OUT)/wrong_secret: INTERNALS = -I$(SOURCE) -lweft

$(OUT)/%: $(SOURCE)/tests/jobs/%.c $(wildcard $(SOURCE)/tests/jobs/*.h)
	mkdir -p $(OUT)
	$(BIN)/mpicc -D_GNU_SOURCE $(CFLAGS) -pthread $< -o $@ -lm $(INTERNALS)

# Callbacks have arguments that they do not need.
FCFLAGS = $(filter -O% -g -f%,$(CFLAGS)) $(filter -Wall -Werror,$(CFLAGS)) -Wno-unused-dummy-argument

$(OUT)/%: $(SOURCE)/tests/jobs/%.F90 $(SOURCE)/tests/jobs/check.inc $(BIN)/mpifort
	mkdir -p $(OUT)/$*-modules
	$(BIN)/mpifort $(FCFLAGS) -J$(OUT)/$*-modules $< -o $@
