/* Any text as a port. No mutation would pass the checksum, so the input is also sealed as if it were an address. */
#include "collectives/dynamic/port_text.h"
#include "engine/frame.h"
#include "tests/fuzz/fuzz.h"

static void read_text(const char *prefix, const uint8_t *data, size_t size)
{
    struct wf_port_address address;
    char *text;
    REQUIRE(asprintf(&text, "%s%.*s", prefix, (int)size, size ? (const char *)data : "") >= 0);
    wf_status status = wf_port_read(text, &address);
    REQUIRE(status == WF_OK || status == WF_ERR_PORT);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    struct wf_port_address written, read;
    struct wf_card card;
    char text[WF_PORT_TEXT_SIZE];
    read_text("", data, size);
    snprintf(text, sizeof text, "weft%d.", WF_WIRE_VERSION);
    read_text(text, data, size);

    take_bytes(&input, &written, sizeof written);
    wf_port_write(&written, text);
    bool sound = !wf_card_read(&written.owner, sizeof card, &card);
    REQUIRE(wf_port_read(text, &read) == (sound ? WF_OK : WF_ERR_PORT));
    REQUIRE(!sound || (read.number == written.number && same_card(&read.owner, &card)));

    char *digits = strchr(text, '.') + 1;
    size_t place = take_byte(&input) % strlen(digits);
    digits[place] = (char)(digits[place] ^ (take_byte(&input) | 1));
    REQUIRE(wf_port_read(text, &read) == WF_ERR_PORT);
    return 0;
}
