/* Choosing interfaces, addresses and ports on made-up hosts. */
#include "providers-glue/path.h"
#include "providers-glue/port_range.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <stdio.h>

struct entry {
    const char *name, *address;
    unsigned flags;
};

static const struct entry host[] = {
    {"lo", "127.0.0.1", IFF_RUNNING | IFF_LOOPBACK},
    {"docker0", "172.17.0.1", IFF_RUNNING},
    {"corp", "10.8.0.2", IFF_RUNNING | IFF_POINTOPOINT},
    {"eth9", "192.0.2.9", 0},
    {"eth0", "fe80::1", IFF_RUNNING},
    {"eth0", "2001:db8::1", IFF_RUNNING},
    {"eth0", "192.0.2.1", IFF_RUNNING},
    {"ib0", "10.1.2.3", IFF_RUNNING},
    {NULL},
};

static const struct entry other_host[] = {
    {"docker0", "172.17.0.1", IFF_RUNNING},
    {"eth0", "198.51.100.7", IFF_RUNNING},
    {"ib0", "10.1.2.4", IFF_RUNNING},
    {NULL},
};

/* It lasts until the next call. Every subnet has 24 bits. */
static const struct ifaddrs *make_list(const struct entry *entries)
{
    static struct ifaddrs list[32];
    static union wf_socket_address addresses[WF_LENGTH(list)], mask = {.v6.sin6_addr.s6_addr = {255, 255, 255}},
                                                               mask_v4;
    mask_v4 = wf_address_make(AF_INET, (unsigned char[]){255, 255, 255, 0}, 0);
    mask.any.sa_family = AF_INET6;
    for (size_t i = 0; entries[i].name; i++) {
        struct in6_addr bytes;
        int family = strchr(entries[i].address, ':') ? AF_INET6 : AF_INET;
        cr_assert(inet_pton(family, entries[i].address, &bytes));
        addresses[i] = wf_address_make(family, &bytes, 0);
        list[i] = (struct ifaddrs){.ifa_next = entries[i + 1].name ? &list[i + 1] : NULL,
                                   .ifa_name = (char *)entries[i].name,
                                   .ifa_flags = entries[i].flags,
                                   .ifa_addr = &addresses[i].any,
                                   .ifa_netmask = family == AF_INET ? &mask_v4.any : &mask.any};
    }
    return list;
}

static struct wf_contact contact_of(const struct entry *entries, const char *wanted)
{
    struct wf_interfaces list;
    struct wf_contact contact;
    cr_assert(!wf_interfaces_list_among(make_list(entries), wanted, &list));
    wf_contact_fill(&list, &contact);
    cr_assert(wf_contact_is_valid(&contact));
    contact.stack = entries == host;
    return contact;
}

/* The best address, or the error. */
static const char *choose(const char *wanted)
{
    static char text[WF_ADDRESS_TEXT_SIZE];
    struct wf_interface chosen;
    return wf_interface_choose_among(make_list(host), wanted, &chosen) ? wf_last_error()
                                                                       : wf_address_text(&chosen.address, text);
}

/* The addresses that one host would try of another's, or the error. */
static const char *try(const struct entry *from, const char *ours, const struct entry *to, const char *theirs)
{
    static char text[WF_MOST_CONTACT_ADDRESSES * WF_ADDRESS_TEXT_SIZE];
    struct wf_contact caller = contact_of(from, ours), called = contact_of(to, theirs);
    struct wf_paths paths;
    if (wf_paths_list_among(make_list(from), &caller, &called, &paths)) return wf_last_error();
    char *end = text;
    for (int i = 0; i < paths.count; i++) {
        if (i) *end++ = ' ';
        end += strlen(wf_address_text(&paths.best[i], end));
    }
    return text;
}

Test(interface, prefers_a_real_network)
{
    cr_assert_str_eq(choose(NULL), "192.0.2.1");
    cr_assert_str_eq(choose("^eth0"), "10.1.2.3");
    cr_assert_str_eq(choose("^0.0.0.0/0"), "2001:db8::1");
    cr_assert_str_eq(choose("^eth*,^ib0"), "172.17.0.1");
}

Test(interface, follows_the_list)
{
    cr_assert_str_eq(choose("lo"), "127.0.0.1");
    cr_assert_str_eq(choose("hsn0, IB*, eth0"), "10.1.2.3");
    cr_assert_str_eq(choose("10.0.0.0/8"), "10.1.2.3");
    cr_assert_str_eq(choose("10.8.0.0/13"), "10.8.0.2");
    cr_assert_str_eq(choose("2001:db8::/32"), "2001:db8::1");
}

Test(interface, says_what_there_is)
{
    cr_assert_not_null(strstr(
        choose("eth9"), "WEFT_IFACE=eth9 matches no interface that is up; this host has lo (127.0.0.1), docker0"));
    cr_assert_not_null(strstr(choose("10.0.0.0/33"), "not a subnet"));
}

Test(interface, offers_all_but_loopback_unless_one_is_named)
{
    cr_assert_eq(contact_of(host, NULL).count, 5);
    cr_assert_eq(contact_of(host, "eth0").count, 1);
    cr_assert_eq(contact_of(host, "lo,eth0").count, 1);
    cr_assert_eq(contact_of(host, "ib0,eth0").count, 3);
}

Test(interface, keeps_room_for_both_families)
{
    struct entry many[22] = {[20] = {"eth1", "2001:db8::1", IFF_RUNNING}};
    char addresses[20][24];
    for (int i = 0; i < 20; i++) {
        snprintf(addresses[i], sizeof addresses[i], "10.%d.0.1", i);
        many[i] = (struct entry){"eth0", addresses[i], IFF_RUNNING};
    }
    struct wf_contact contact = contact_of(many, NULL);
    cr_assert(contact.count == 10 && contact.is_v6 == 1 << 9);
    cr_assert_eq(contact_of(many, "^eth1").count, WF_MOST_CONTACT_ADDRESSES);
}

Test(interface, tries_its_own_subnets_first_and_its_own_addresses_never)
{
    cr_assert_str_eq(try(host, NULL, other_host, NULL), "10.1.2.4 198.51.100.7");
    cr_assert_str_eq(try(host, NULL, other_host, "eth0,ib0"), "198.51.100.7 10.1.2.4");
    cr_assert_str_eq(try(other_host, NULL, host, NULL), "10.1.2.3 192.0.2.1 10.8.0.2");
    cr_assert_str_eq(try(host, NULL, host, "docker0"), "172.17.0.1");
    cr_assert_not_null(strstr(try(host, NULL, other_host, "docker0"), "this host has that address too, on docker0"));
    cr_assert_not_null(strstr(try(other_host, NULL, host, "::/0"), "no IPv6 address"));
}

Test(interface, shows_addresses_as_ss_does)
{
    char text[WF_ADDRESS_TEXT_SIZE];
    union wf_socket_address v4 = wf_address_make(AF_INET, (unsigned char[]){10, 0, 0, 2}, 50001);
    union wf_socket_address mapped = wf_address_mapped(&v4), v6 = wf_address_make(AF_INET6, &in6addr_loopback, 50001);
    cr_assert_str_eq(wf_address_text(&v4, text), "10.0.0.2:50001");
    cr_assert_str_eq(wf_address_text(&mapped, text), "10.0.0.2:50001");
    cr_assert_str_eq(wf_address_text(&v6, text), "[::1]:50001");
}

static wf_status take_if_free(uint16_t port, void *free_port, bool *taken)
{
    *taken = port != *(uint16_t *)free_port;
    return *taken ? WF_ERR_SYSTEM : WF_OK;
}

Test(interface, stays_within_the_port_range)
{
    const char *const bad[] = {"0-5", "9-8", "1-65536", "-5", "5-", "1-2-3", "http", "1,2"};
    for (size_t i = 0; i < WF_LENGTH(bad); i++) cr_assert_eq(wf_port_range_set(bad[i]), WF_ERR_SETTING, "%s", bad[i]);
    cr_assert(!wf_port_range_set("65535") && !wf_port_range_try(take_if_free, &(uint16_t){65535}));
    cr_assert(!wf_port_range_set("100:109") && !wf_port_range_set("100 - 109"));
    for (uint16_t port = 99; port <= 110; port++)
        cr_assert_eq(wf_port_range_try(take_if_free, &port), port == 99 || port == 110 ? WF_ERR_SETTING : WF_OK);
}
