/* Choosing an interface on a made-up host. */
#include "providers-glue/interface.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>

static const struct {
    const char *name, *address;
    unsigned flags;
} host[] = {
    {"lo", "127.0.0.1", IFF_RUNNING | IFF_LOOPBACK},
    {"docker0", "172.17.0.1", IFF_RUNNING},
    {"corp", "10.8.0.2", IFF_RUNNING | IFF_POINTOPOINT},
    {"eth9", "192.0.2.9", 0},
    {"eth0", "fe80::1", IFF_RUNNING},
    {"eth0", "2001:db8::1", IFF_RUNNING},
    {"eth0", "192.0.2.1", IFF_RUNNING},
    {"ib0", "10.1.2.3", IFF_RUNNING},
};

/* The chosen address, or the error. */
static const char *choose(const char *wanted)
{
    static char text[WF_ADDRESS_TEXT_SIZE];
    struct ifaddrs entries[WF_LENGTH(host)];
    union wf_socket_address addresses[WF_LENGTH(host)] = {0};
    struct wf_interface chosen;
    for (size_t i = 0; i < WF_LENGTH(host); i++) {
        bool v4 = inet_pton(AF_INET, host[i].address, &addresses[i].v4.sin_addr);
        if (!v4) inet_pton(AF_INET6, host[i].address, &addresses[i].v6.sin6_addr);
        addresses[i].any.sa_family = v4 ? AF_INET : AF_INET6;
        entries[i] = (struct ifaddrs){.ifa_next = i + 1 < WF_LENGTH(host) ? &entries[i + 1] : NULL,
                                      .ifa_name = (char *)host[i].name,
                                      .ifa_flags = host[i].flags,
                                      .ifa_addr = &addresses[i].any};
    }
    return wf_interface_choose_among(entries, wanted, &chosen) ? wf_last_error()
                                                               : wf_address_text(&chosen.address, text);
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
