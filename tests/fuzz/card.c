/* Any bytes as an address card. One that passes is safe to print and to choose a route by. */
#include "providers-glue/path.h"
#include "tests/fuzz/fuzz.h"

static void read_card(const void *bytes, size_t size)
{
    struct wf_card card, again;
    if (wf_card_read(bytes, size, &card)) return;
    REQUIRE(card.job && card.rank >= 0 && card.pid > 0 && card.first_credit >= 0);
    REQUIRE(strnlen(card.host, sizeof card.host) < sizeof card.host && !strpbrk(card.host, "\033\n"));
    REQUIRE(!wf_card_read(&card, sizeof card, &again) && same_card(&card, &again));
    (void)wf_reach_provider(wf_reach_of_card(&card), wf_reach_of_card(&card));
    if (card.stock != WF_PROVIDER_TCP) return;
    struct wf_paths paths;
    REQUIRE(!wf_paths_list(&card.contact, &card.contact, &paths));
    for (int i = 0; i < card.contact.count; i++) {
        char text[WF_ADDRESS_TEXT_SIZE];
        union wf_socket_address address = wf_contact_address(&card.contact, i);
        REQUIRE(*wf_address_text(&address, text) && wf_contact_find(&card.contact, &address) <= i);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wf_card whole;
    read_card(data, size);
    take_bytes(&(struct input){data, size}, &whole, sizeof whole);
    read_card(&whole, sizeof whole);
    return 0;
}
