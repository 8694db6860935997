/* Any bytes as an address card. One that passes is safe to print and to choose a route by. */
#include "tests/fuzz/fuzz.h"

static void read_card(const void *bytes, size_t size)
{
    struct wf_card card, again;
    char route[WF_FABRIC_TEXT_SIZE];
    if (wf_card_read(bytes, size, &card)) return;
    REQUIRE(card.job && card.rank >= 0 && card.pid > 0 && card.first_credit >= 0);
    REQUIRE(strnlen(card.host, sizeof card.host) < sizeof card.host && !strpbrk(card.host, "\033\n"));
    REQUIRE(!wf_card_read(&card, sizeof card, &again) && memcmp(&card, &again, sizeof card) == 0);
    (void)wf_reach_provider(wf_reach_of_card(&card), wf_reach_of_card(&card));
    if (!card.stock) return;
    struct wf_fabric fabric = {.provider = wf_provider_find(card.stock, 0)};
    REQUIRE(fabric.provider && *wf_fabric_route_text(&fabric, card.stock_address, route));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wf_card whole;
    read_card(data, size);
    take_bytes(&(struct input){data, size}, &whole, sizeof whole);
    read_card(&whole, sizeof whole);
    return 0;
}
